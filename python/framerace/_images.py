"""From any array of pixels to one whose rows the kernels can read in place."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._gpu_arrays import GpuArray


def _has_packed_rows(shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    if len(shape) == 2:
        return strides[1] == 1 and strides[0] >= shape[1]
    if len(shape) != 3 or shape[2] not in (1, 3, 4):
        raise ValueError(
            "the image must have the shape (height, width) or (height, width, channels), with 1, 3 or 4 "
            f"channels, not {tuple(shape)}"
        )
    return strides[2] == 1 and strides[1] == shape[2] and strides[0] >= shape[1] * shape[2]


def _wrong_type(dtype: object) -> TypeError:
    return TypeError(f"the image must hold uint8 pixels from 0 to 255, not {dtype}")


def host_pixels(image: Any) -> NDArray[np.uint8]:
    if image is None:
        raise TypeError("the image is None, which is what cv2.imread returns for a file that it cannot read")
    pixels = np.asarray(image)
    if pixels.dtype.char != "B":
        raise _wrong_type(pixels.dtype if pixels.ndim else type(image).__name__)
    return pixels if _has_packed_rows(pixels.shape, pixels.strides) else np.ascontiguousarray(pixels)


def gpu_pixels(image: GpuArray) -> object:
    """A DLPack capsule. If the pixels must be packed first, that happens on the GPU."""
    if image.dtype() != "uint8":
        raise _wrong_type(image.dtype())
    if not _has_packed_rows(image.array.shape, image.byte_strides()):
        image.pack("uint8")
    return image.capsule(image.array)
