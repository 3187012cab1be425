"""Cascade detection with OpenCV's interface."""

import errno
import functools
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, data
from ._checks import real, shown, whole
from ._devices import execution
from ._gpu_arrays import SupportsDLPack, gpu_pixels, on_gpu

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The reader has a lower limit. This one only keeps a film that was named by mistake out of the memory.
_MOST_BYTES = 64 << 20


class Options(TypedDict, total=False):
    """The command line's options that OpenCV's call lacks, and where the work runs."""

    equalize: bool
    canny_pruning: bool
    biggest_object: bool
    rough_search: bool
    scaling: Literal["image", "features"]
    follow_stage_tree: bool
    device: str
    threads: int


def _size(name: str, size: Sequence[int] | None) -> tuple[int, int]:
    try:
        sides = () if size is None else tuple(size)
    except TypeError:
        raise TypeError(f"{name} must be (width, height), not {size!r}") from None
    if len(sides) not in (0, 2):
        raise ValueError(f"{name} must be (width, height), not {sides}")
    return (whole(name, sides[0]), whole(name, sides[1])) if sides else (0, 0)


@functools.lru_cache(maxsize=64, typed=True)
def _params(
    scale_factor: float,
    min_neighbors: int,
    min_size: tuple[int, int],
    max_size: tuple[int, int],
    /,
    equalize: bool = False,
    canny_pruning: bool = False,
    biggest_object: bool = False,
    rough_search: bool = False,
    scaling: str = "image",
    follow_stage_tree: bool = False,
    **unknown: object,
) -> _native.CascadeParams:
    if unknown:
        raise TypeError(f"detectMultiScale() got an unexpected keyword argument {next(iter(unknown))!r}")
    return _native.CascadeParams(
        real("scaleFactor", scale_factor),
        whole("minNeighbors", min_neighbors),
        min_size,
        max_size,
        bool(equalize),
        bool(canny_pruning),
        bool(biggest_object),
        bool(rough_search),
        str(scaling),
        bool(follow_stage_tree),
    )


def _find(name: str) -> str:
    if os.path.exists(name):
        return name
    if name.removesuffix(".xml") in data.cascades():
        return f"{data.haarcascades}{name.removesuffix('.xml')}.xml"
    raise FileNotFoundError(errno.ENOENT, "No such file, and not among framerace.data.cascades()", name)


class CascadeClassifier:
    """Finds the boxes that `cv2.CascadeClassifier` finds. Threads may share it, and it can be pickled.

    Args:
        filename: A Haar or LBP cascade's file, or a stock name such as "haarcascade_frontalface_default".
        device: "cpu", "cuda", "cuda:1", "cuda:0,1" or "serial". The result does not depend on it.
        threads: How many the CPU uses; 0 takes every core.
    """

    __module__ = "framerace"

    def __init__(
        self, filename: str | os.PathLike[str] | None = None, *, device: str = "cpu", threads: int = 0
    ):
        self.device = device
        self.threads = threads
        self._file: tuple[bytes, str] | None = None
        self._cascade: _native.Cascade | None = None
        if filename is not None:
            self.load(filename)

    def load(self, filename: str | os.PathLike[str]) -> bool:
        """Takes another cascade and returns True. Where OpenCV returns False, this raises the cause."""
        with open(_find(os.fsdecode(filename)), "rb") as stream:
            file = stream.read(_MOST_BYTES), shown(filename)
        self._cascade, self._file = _native.Cascade(*file), file
        return True

    def empty(self) -> bool:
        """True until a cascade has been loaded."""
        return self._cascade is None

    def getOriginalWindowSize(self) -> tuple[int, int]:
        """The width and height that the cascade was trained on."""
        return self._loaded().window()

    def detectMultiScale(
        self,
        image: SupportsDLPack | ArrayLike,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Sequence[int] | None = None,
        maxSize: Sequence[int] | None = None,
        **options: "Unpack[Options]",
    ) -> NDArray[np.int32]:
        """A row of x, y, width and height for each object, sorted. With no object, the shape is (0, 4).

        Args:
            image: Gray, BGR or BGRA uint8 pixels of any stride, or a PyTorch or CuPy array on a GPU.
            scaleFactor: How much the window grows from one scale to the next.
            minNeighbors: An object needs more overlapping candidates than this; 0 gives the candidates.
            flags: Ignored, as by OpenCV 4.
            minSize: The width and height of the smallest box to look for.
            maxSize: The same for the largest.
            options: `equalize`, `canny_pruning`, `biggest_object`, `rough_search`, `scaling` and
                `follow_stage_tree`, as on the command line; `device` and `threads`, for this call only.
        """
        return self.detectMultiScale2(image, scaleFactor, minNeighbors, flags, minSize, maxSize, **options)[0]

    def detectMultiScale2(
        self,
        image: SupportsDLPack | ArrayLike,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Sequence[int] | None = None,
        maxSize: Sequence[int] | None = None,
        **options: "Unpack[Options]",
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The boxes of `detectMultiScale`, and the number of candidates that each one merges."""
        device, threads = options.pop("device", self.device), options.pop("threads", self.threads)
        params = _params(
            scaleFactor, minNeighbors, _size("minSize", minSize), _size("maxSize", maxSize), **options
        )
        if type(image) is np.ndarray or not (held := on_gpu(image)):
            return self._loaded().detect(image, params, execution(device, threads))
        return self._loaded().detect_lent(
            gpu_pixels(held), params, execution(device, threads, held.gpu), held.stream()
        )

    def _loaded(self) -> _native.Cascade:
        if self._cascade is None:
            raise ValueError("the CascadeClassifier has no cascade: call load() first")
        return self._cascade

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_cascade": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._cascade = _native.Cascade(*self._file) if self._file else None
