"""PyTorch's and CuPy's arrays. The expected values come from the CPU, which the other files test."""

from typing import Any

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import framerace

pytestmark = pytest.mark.gpu


class Torch:
    def __init__(self) -> None:
        self.xp = pytest.importorskip("torch")

    def up(self, array: Any) -> Any:
        return self.xp.from_numpy(array.copy()).cuda()

    def down(self, array: Any) -> Any:
        assert array.is_cuda
        return array.cpu().numpy()

    def side_stream(self) -> Any:
        return self.xp.cuda.stream(self.xp.cuda.Stream())

    def keep_stream_busy(self) -> None:
        self.xp.cuda._sleep(200_000_000)


class Cupy:
    def __init__(self) -> None:
        self.xp = pytest.importorskip("cupy")

    def up(self, array: Any) -> Any:
        return self.xp.asarray(array)

    def down(self, array: Any) -> Any:
        return array.get()

    def side_stream(self) -> Any:
        return self.xp.cuda.Stream(non_blocking=True)

    def keep_stream_busy(self) -> None:
        code = 'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 200000000;); }'
        self.xp.RawKernel(code, "spin")((1,), (1,), ())


Library = Torch | Cupy


@pytest.fixture(params=[Torch, Cupy])
def library(request: pytest.FixtureRequest) -> Any:
    return request.param()


@pytest.mark.parametrize("device", ["cuda", "cuda:0,0"])
def test_images_of_any_stride(library: Library, photo: Any, gray: Any, device: str) -> None:
    faces = framerace.CascadeClassifier("haarcascade_frontalface_default")
    views: Any = lambda a: a, lambda a: a[3:400, 5:402], lambda a: a[::2, ::2], lambda a: a.swapaxes(0, 1)
    for image in photo, gray, cv2.resize(gray, (2048, 1500)):
        held = library.up(image)
        for view in views:
            for mask in "bytes", "bits":
                options: Any = {"low": 5, "high": 15, "mask": mask}
                edges = framerace.canny(view(held), device=device, **options)
                assert type(edges) is type(held)
                assert_array_equal(library.down(edges), framerace.canny(view(image), **options))
            boxes = faces.detectMultiScale(view(held), minNeighbors=0, device=device)
            for where in "cpu", device:
                assert_array_equal(boxes, faces.detectMultiScale(view(image), minNeighbors=0, device=where))


def test_work_queued_on_the_current_stream_comes_first(library: Library, gray: Any) -> None:
    faces = framerace.CascadeClassifier("haarcascade_frontalface_default")
    with library.side_stream():
        source, frame = library.up(gray), library.up(gray)
        for _ in range(3):  # The first round allocates, which waits for the whole device.
            frame[:] = 0
            library.keep_stream_busy()
            frame[:] = source
            assert_array_equal(library.down(framerace.canny(frame, device="cuda")), framerace.canny(gray))
            frame[:] = 0
            library.keep_stream_busy()
            frame[:] = source
            assert (
                faces.detectMultiScale(frame, device="cuda").tolist()
                == faces.detectMultiScale(gray).tolist()
                != []
            )


@pytest.mark.parametrize("kind", [framerace.KNeighborsClassifier, framerace.SVC])
def test_classifiers(library: Library, kind: Any, digits: Any) -> None:
    X, y, queries = digits
    fitted = kind(device="cuda").fit(library.up(X), library.up(y))
    expected = fitted.set_params(device="cpu").predict(queries)
    fitted.set_params(device="cuda")
    with library.side_stream():
        for dtype in np.float32, np.float64, np.uint8:
            assert_array_equal(fitted.predict(library.up(queries.astype(dtype))), expected)
        assert_array_equal(fitted.predict(library.up(queries)[::3]), expected[::3])
    assert fitted.score(library.up(queries), library.up(expected)) == 1
    with pytest.raises(ValueError, match="shape"):
        fitted.predict(library.up(queries[:, 1:]))
    queries[7, 7] = np.inf
    with pytest.raises(ValueError, match="infinity"):
        fitted.predict(library.up(queries))


def test_votes_too_close_for_the_gpu_are_settled_exactly(library: Library) -> None:
    svc = framerace.SVC(gamma=1).fit([[-1.0, 0], [1, 0]], [0, 1])
    queries = np.random.default_rng(1).normal(size=(300, 2)) * [1e-16, 1]
    expected = svc.predict(queries)
    assert set(expected) == {0, 1}
    assert_array_equal(svc.set_params(device="cuda").predict(library.up(queries)), expected)


def test_errors(library: Library, gray: Any) -> None:
    with pytest.raises(ValueError, match='pass device="cuda:0"'):
        framerace.canny(library.up(gray))
    with pytest.raises(TypeError, match="not float32"):
        framerace.canny(library.up(gray.astype(np.float32)), device="cuda")
    with pytest.raises(ValueError, match="empty"):
        framerace.canny(library.up(gray)[:0], device="cuda")


def test_pixels_and_edges_stay_on_the_gpu(gray: Any) -> None:
    torch = pytest.importorskip("torch")
    frame = torch.from_numpy(gray).cuda()
    framerace.canny(frame, device=frame.device)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        framerace.canny(frame.T, device=frame.device)
    copies = [event.name for event in profile.events() if event.name.startswith("Memcpy")]
    assert copies and all("DtoD" in name for name in copies), copies
