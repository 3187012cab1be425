import gzip
import os
import pickle
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytest

import framerace

FACES = "haarcascade_frontalface_default"


def path_of(name: str) -> str:
    return f"{framerace.data.haarcascades}{name}.xml"


def listed(boxes: Any) -> list[Any]:
    return sorted(np.reshape(boxes, (-1, 4)).tolist())


@pytest.mark.opencv4
@pytest.mark.parametrize("name", [FACES, "haarcascade_eye_tree_eyeglasses", "lbpcascade_frontalface"])
@pytest.mark.parametrize("arguments", [(), (1.2, 0), (1.05, 1, 2, (24, 24), [120, 120])])
def test_boxes_equal_opencv(photo: Any, name: str, arguments: Any, device: str) -> None:
    image = photo[:300, 50:400]
    expected = listed(cv2.CascadeClassifier(path_of(name)).detectMultiScale(image, *arguments))
    boxes = framerace.CascadeClassifier(name, device=device).detectMultiScale(image, *arguments)
    assert expected and boxes.tolist() == expected and boxes.dtype == np.int32


@pytest.mark.opencv4
def test_counts_equal_opencv(gray: Any, device: str) -> None:
    ours = framerace.CascadeClassifier(FACES).detectMultiScale2(gray, minNeighbors=1, device=device)
    theirs = cv2.CascadeClassifier(path_of(FACES)).detectMultiScale2(gray, minNeighbors=1)
    assert len(ours[0]) > 1 and np.column_stack(ours).tolist() == sorted(np.column_stack(theirs).tolist())


@pytest.mark.opencv4
def test_layouts_and_options(photo: Any, gray: Any, device: str) -> None:
    ours, theirs = framerace.CascadeClassifier(FACES, device=device), cv2.CascadeClassifier(path_of(FACES))
    for image in gray[:, ::-1], np.asfortranarray(photo), cv2.cvtColor(photo, cv2.COLOR_BGR2BGRA):
        assert ours.detectMultiScale(image).tolist() == listed(theirs.detectMultiScale(image.copy())) != []
    equalized = theirs.detectMultiScale(cv2.equalizeHist(gray), minNeighbors=0)
    assert ours.detectMultiScale(gray, minNeighbors=0, equalize=True).tolist() == listed(equalized)
    assert len(ours.detectMultiScale(gray, minNeighbors=1, biggest_object=True)) == 1
    assert ours.detectMultiScale(gray[:10, :10]).shape == (0, 4)


def test_every_stock_cascade_loads() -> None:
    assert len(framerace.data.cascades()) >= 20
    for name in framerace.data.cascades():
        assert min(framerace.CascadeClassifier(name + ".xml").getOriginalWindowSize()) > 0


def test_a_pickle_holds_the_cascade(gray: Any, tmp_path: Path) -> None:
    file = tmp_path / os.fsdecode(b"caf\xe9 1.xml.gz")
    file.write_bytes(gzip.compress(Path(path_of(FACES)).read_bytes(), 1))
    faces = framerace.CascadeClassifier()
    assert faces.empty() and faces.load(file) and not faces.empty()
    file.unlink()
    assert (
        pickle.loads(pickle.dumps(faces)).detectMultiScale(gray).tolist()
        == faces.detectMultiScale(gray).tolist()
        != []
    )


def test_errors(gray: Any, tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match="faces.xml"):
        framerace.CascadeClassifier("faces.xml")
    with pytest.raises(ValueError, match="load"):
        framerace.CascadeClassifier().detectMultiScale(gray)
    faces: Any = framerace.CascadeClassifier(FACES)
    (tmp_path / "page.xml").write_bytes(b"<!DOCTYPE html><html>\xff</html>")
    with pytest.raises(ValueError, match="page.xml"):
        faces.load(tmp_path / "page.xml")
    with pytest.raises(ValueError, match="scale factor"):
        faces.detectMultiScale(gray, 1)
    with pytest.raises(TypeError, match="minSize must be"):
        faces.detectMultiScale(gray, minSize=30)
    faces.detectMultiScale(gray, minSize=(300, 300))
    with pytest.raises(TypeError, match="minSize must be a whole number"):  # Whatever was passed before.
        faces.detectMultiScale(gray, minSize=(300.0, 300.0))
    with pytest.raises(TypeError, match="min_neighbors"):
        faces.detectMultiScale(gray, min_neighbors=3)
    assert len(faces.detectMultiScale(gray)) > 0
