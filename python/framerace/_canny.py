"""Canny edge detection."""

import functools
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._checks import real, whole
from ._devices import execution
from ._gpu_arrays import SupportsDLPack, gpu_pixels, on_gpu


@functools.lru_cache(maxsize=64, typed=True)
def _params(
    low: float,
    high: float,
    filter_size: int,
    smoothing: str,
    sigma: float,
    gradient: str,
    aperture: int,
    norm: str,
    color: str,
    mask: str,
) -> _native.CannyParams:
    return _native.CannyParams(
        real("low", low),
        real("high", high),
        whole("filter_size", filter_size),
        str(smoothing),
        real("sigma", sigma),
        str(gradient),
        whole("aperture", aperture),
        str(norm),
        str(color),
        str(mask),
    )


@overload
def canny(
    image: NDArray[Any],
    low: float = 30,
    high: float = 90,
    filter_size: int = 5,
    *,
    smoothing: Literal["gaussian", "box"] = "gaussian",
    sigma: float = 0,
    gradient: Literal["sobel", "wide"] = "sobel",
    aperture: int = 3,
    norm: Literal["l2", "l1"] = "l2",
    color: Literal["gray", "channels"] = "gray",
    mask: Literal["bytes", "bits"] = "bytes",
    device: str = "cpu",
    threads: int = 0,
) -> NDArray[np.uint8]: ...
@overload
def canny(
    image: SupportsDLPack | ArrayLike,
    low: float = 30,
    high: float = 90,
    filter_size: int = 5,
    *,
    smoothing: Literal["gaussian", "box"] = "gaussian",
    sigma: float = 0,
    gradient: Literal["sobel", "wide"] = "sobel",
    aperture: int = 3,
    norm: Literal["l2", "l1"] = "l2",
    color: Literal["gray", "channels"] = "gray",
    mask: Literal["bytes", "bits"] = "bytes",
    device: str = "cpu",
    threads: int = 0,
) -> Any: ...
def canny(
    image: Any,
    low: float = 30,
    high: float = 90,
    filter_size: int = 5,
    *,
    smoothing: Literal["gaussian", "box"] = "gaussian",
    sigma: float = 0,
    gradient: Literal["sobel", "wide"] = "sobel",
    aperture: int = 3,
    norm: Literal["l2", "l1"] = "l2",
    color: Literal["gray", "channels"] = "gray",
    mask: Literal["bytes", "bits"] = "bytes",
    device: str = "cpu",
    threads: int = 0,
) -> Any:
    """The edges of a gray or BGR image, as 255 on 0.

    They equal those of `cv2.GaussianBlur` followed by `cv2.Canny(..., L2gradient=True)`. For plain
    `cv2.Canny(gray, low, high)`, pass `filter_size=1` and `norm="l1"`.

    Args:
        image: uint8 pixels of any stride. A PyTorch or CuPy array on a GPU gives a result of the same kind.
        low: An edge continues while its gradient stays above this.
        high: An edge needs one pixel with a gradient above this.
        filter_size: The odd width of the smoothing filter; 1 does not smooth.
        smoothing: A Gaussian bell, or the mean of the window.
        sigma: The standard deviation of the Gaussian; 0 derives it from the filter size.
        gradient: Sobel, or a window's last column minus its first, and likewise for rows.
        aperture: The width of the gradient's window: 3, 5 or 7 for Sobel, and any odd size for wide.
        norm: "l2" is the length of a gradient, and "l1" is |x| + |y|.
        color: Convert to gray first, or let each pixel use the channel with the largest gradient.
        mask: "bits" packs each row as `np.packbits(..., bitorder="little")` does.
        device: "cpu", "cuda", "cuda:1", "cuda:0,1" or "serial". The result does not depend on it.
        threads: How many the CPU uses; 0 takes every core.
    """
    params = _params(low, high, filter_size, smoothing, sigma, gradient, aperture, norm, color, mask)
    if type(image) is np.ndarray or not (held := on_gpu(image)):
        return _native.canny(image, params, execution(device, threads))
    pixels = gpu_pixels(held)
    height, width = image.shape[:2]
    row_bytes = (width + 7) // 8 if mask == "bits" else width
    edges = held.new_like((height, row_bytes))
    _native.canny_into(
        held.address(edges),
        height * row_bytes,
        pixels,
        params,
        execution(device, threads, held.gpu),
        held.stream(),
    )
    return edges
