from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import framerace
from framerace import _canny, _devices, _native


def opencv(gray: Any, low: float = 30, high: float = 90, size: int = 5) -> Any:
    edges = cv2.Canny(
        cv2.GaussianBlur(np.ascontiguousarray(gray), (size, size), 0), low, high, L2gradient=True
    )
    assert edges.any()
    return edges


def test_defaults_equal_opencv(photo: Any, gray: Any, device: str) -> None:
    for image in photo, gray, gray[:, :, None]:
        edges = framerace.canny(image, device=device)
        assert edges.dtype == np.uint8 and edges.flags.c_contiguous and edges.flags.writeable
        assert_array_equal(edges, opencv(gray))


def test_the_steps_for_an_array_on_a_gpu(photo: Any, gray: Any) -> None:
    """NumPy lends its arrays through DLPack too, so these steps can be tested without a GPU."""
    params = _canny._params(30, 90, 5, "gaussian", 0, "sobel", 3, "l2", "gray", "bytes")
    cpu = _devices.execution("cpu", 0)
    for image in photo[3:400, 5:402].copy(), gray.copy()[3:400, 5:402]:
        assert _native.has_packed_rows(image.shape, image.strides)
        assert not _native.has_packed_rows(image[:, ::2].shape, image[:, ::2].strides)
        edges = np.empty(image.shape[:2], np.uint8)
        _native.canny_into(edges.ctypes.data, edges.size, image.__dlpack__(), params, cpu, 0)
        assert_array_equal(edges, opencv(gray[3:400, 5:402]))
        with pytest.raises(ValueError, match="size of the image"):
            _native.canny_into(edges.ctypes.data, edges.size - 1, image.__dlpack__(), params, cpu, 0)


def test_parameters_equal_opencv(photo: Any, gray: Any, device: str) -> None:
    assert_array_equal(framerace.canny(gray, 10, 25, 15, device=device), opencv(gray, 10, 25, 15))
    assert_array_equal(
        framerace.canny(photo, 50, 150, 1, norm="l1", color="channels", device=device),
        cv2.Canny(photo, 50, 150),
    )
    assert_array_equal(
        framerace.canny(gray, 400, 900, smoothing="box", aperture=5, norm="l1", device=device),
        cv2.Canny(cv2.blur(gray, (5, 5)), 400, 900, apertureSize=5),
    )
    assert_array_equal(
        framerace.canny(gray, filter_size=7, sigma=0.9, device=device, threads=1),
        cv2.Canny(cv2.GaussianBlur(gray, (7, 7), 0.9), 30, 90, L2gradient=True),
    )


def test_wide_gradient_equals_the_reference(gray: Any, device: str) -> None:
    expected = framerace.canny(gray, gradient="wide", aperture=9, device="serial")
    assert expected.any()
    assert_array_equal(framerace.canny(gray, gradient="wide", aperture=9, device=device), expected)


@pytest.mark.parametrize("width", [2048, 2001])
def test_large_frames_in_a_loop(gray: Any, width: int, device: str) -> None:
    """From the second frame on, a GPU writes to pinned memory, and overlaps that with its work."""
    for height in 1500, 1501:
        frame = cv2.resize(gray, (width, height))
        for _ in range(3):
            frame = frame[::-1].copy()
            expected = opencv(frame, 10, 30)
            assert_array_equal(framerace.canny(frame, 10, 30, device=device), expected)
            bits = framerace.canny(frame, 10, 30, mask="bits", device=device)
            assert_array_equal(bits, np.packbits(expected, axis=1, bitorder="little"))
            del bits


VIEWS: dict[str, Callable[[Any], Any]] = {
    "crop": lambda a: a[13:400, 7:300],
    "steps": lambda a: a[::2, ::3],
    "every other row": lambda a: a[::2],
    "upside down": lambda a: a[::-1],
    "mirrored": lambda a: a[:, ::-1],
    "transposed": lambda a: a.swapaxes(0, 1),
    "fortran": np.asfortranarray,
    "last axis reversed": lambda a: a[..., ::-1],
    "broadcast and read-only": lambda a: np.broadcast_to(a[200], a.shape),
    "one row": lambda a: a[::-1][200:201],
    "one column": lambda a: a[:, 200:201],
}


@pytest.mark.parametrize("view", VIEWS)
def test_any_stride(photo: Any, gray: Any, view: str, device: str) -> None:
    for image in map(VIEWS[view], (photo, gray, photo[:, :, 1])):
        packed = image.copy()
        expected = opencv(packed if packed.ndim == 2 else cv2.cvtColor(packed, cv2.COLOR_BGR2GRAY))
        assert_array_equal(framerace.canny(image, device=device), expected)


def test_results_own_their_memory(gray: Any, device: str) -> None:
    framerace.canny(gray, device=device)
    parts = [framerace.canny(gray, low, 200, device=device)[100:] for low in range(10, 130, 10)]
    framerace.free_buffers()
    for low, part in zip(range(10, 130, 10), parts, strict=True):
        assert_array_equal(part, opencv(gray, low, 200)[100:])


def test_numpy_scalars_as_parameters(gray: Any) -> None:
    given: Any = np.uint8(30), np.float32(90), np.int64(5)
    assert_array_equal(framerace.canny(gray, *given), opencv(gray))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"image": None}, TypeError, "imread"),
        ({"image": "photo.jpg"}, TypeError, "uint8 .* not str"),
        ({"image": np.zeros((8, 8))}, TypeError, "uint8 .* not float64"),
        ({"image": np.zeros(8, np.uint8)}, ValueError, r"not \(8,\)"),
        ({"image": np.zeros((3, 8, 8), np.uint8)}, ValueError, r"not \(3, 8, 8\)"),
        ({"image": np.zeros((8, 8, 4), np.uint8)}, ValueError, "gray or BGR"),
        ({"image": np.zeros((0, 8), np.uint8)}, ValueError, "empty"),
        ({"filter_size": 4}, ValueError, "filter size must be an odd number"),
        ({"filter_size": 5.0}, TypeError, "filter_size must be a whole number"),
        ({"filter_size": 2**40}, ValueError, "filter_size must be from"),
        ({"low": "30"}, TypeError, "low must be a number"),
        ({"low": np.nan}, ValueError, "finite"),
        ({"norm": "L3"}, ValueError, "norm must be 'l1' or 'l2'"),
        ({"device": "gpu"}, ValueError, "device must be"),
        ({"device": "cuda:99"}, framerace.UnavailableError, "CUDA is off: .|there is no GPU 99"),
        ({"threads": -1}, ValueError, "threads must be from"),
    ],
)
def test_errors(gray: Any, arguments: dict[str, Any], error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        framerace.canny(**{"image": gray} | arguments)
    assert_array_equal(framerace.canny(gray), opencv(gray))
