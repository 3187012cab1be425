"""PyTorch's and CuPy's arrays on a GPU. Neither library is imported unless the caller has done so.

An array reaches the kernels as a DLPack capsule, along with its library's current stream, for which the
compiled module waits without the GIL. Copies and results are made by the array's own library on that stream,
so its allocator knows when their memory may be used again.
"""

import sys
from typing import Any, Protocol

from numpy.typing import NDArray

from . import _native

_DLPACK_CUDA = 2


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


class TorchArray:
    def __init__(self, tensor: Any) -> None:
        self.torch: Any = sys.modules["torch"]
        self.array = tensor.detach() if tensor.requires_grad else tensor
        self.gpu: int = tensor.get_device()

    def dtype(self) -> str:
        dtype = self.array.dtype
        return "uint8" if dtype is self.torch.uint8 else str(dtype).removeprefix("torch.")  # str() is slow.

    def byte_strides(self) -> tuple[int, ...]:
        """Only for 8-bit pixels."""
        strides: tuple[int, ...] = self.array.stride()
        return strides

    def stream(self) -> int:
        # The public call builds an object, which takes longer than all our other steps together.
        if raw := getattr(self.torch._C, "_cuda_getCurrentRawStream", None):
            return int(raw(self.gpu))
        return int(self.torch.cuda.current_stream(self.gpu).cuda_stream)

    def pack(self, dtype: str) -> None:
        self.array = self.array.to(getattr(self.torch, dtype)).contiguous()

    def new_like(self, shape: tuple[int, int]) -> Any:
        return self.array.new_empty(*shape)  # PyTorch parses two numbers faster than a tuple.

    @staticmethod
    def address(array: Any) -> int:
        address: int = array.data_ptr()
        return address

    def capsule(self) -> object:
        return self.torch.utils.dlpack.to_dlpack(self.array)

    def is_finite(self) -> bool:
        return bool(self.array.isfinite().all())

    def to_host(self) -> NDArray[Any]:
        # NumPy has no bfloat16.
        host: NDArray[Any] = (self.array.float() if self.dtype() == "bfloat16" else self.array).numpy(
            force=True
        )
        return host


class CupyArray:
    def __init__(self, array: Any) -> None:
        self.cupy: Any = sys.modules["cupy"]
        self.array = array
        self.gpu: int = array.data.device_id

    def dtype(self) -> str:
        return "uint8" if self.array.dtype.char == "B" else str(self.array.dtype)  # str() is slow.

    def byte_strides(self) -> tuple[int, ...]:
        strides: tuple[int, ...] = self.array.strides
        return strides

    def stream(self) -> int:
        return int(self.cupy.cuda.get_current_stream(self.gpu).ptr)

    def pack(self, dtype: str) -> None:
        with self.array.device:
            self.array = self.cupy.ascontiguousarray(self.array, dtype)

    def new_like(self, shape: tuple[int, int]) -> Any:
        if self.cupy.cuda.runtime.getDevice() == self.gpu:  # Switching takes as long as allocating.
            return self.cupy.ndarray(shape, self.array.dtype)
        with self.array.device:
            return self.cupy.ndarray(shape, self.array.dtype)

    @staticmethod
    def address(array: Any) -> int:
        address: int = array.data.ptr
        return address

    def capsule(self) -> object:
        return self.array.__dlpack__(stream=-1)  # -1 asks for no synchronisation.

    def is_finite(self) -> bool:
        with self.array.device:
            return bool(self.cupy.isfinite(self.array).all())

    def to_host(self) -> NDArray[Any]:
        host: NDArray[Any] = self.array.get()
        return host


GpuArray = TorchArray | CupyArray


def on_gpu(array: Any) -> GpuArray | None:
    """None for anything in the host's memory."""
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        return TorchArray(array) if array.is_cuda else None
    if (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        return CupyArray(array)
    if hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] == _DLPACK_CUDA:
        raise TypeError(
            f"of arrays on a GPU, framerace takes PyTorch's and CuPy's, not {type(array).__name__}; "
            "torch.from_dlpack() and cupy.from_dlpack() convert it without a copy"
        )
    return None


def gpu_pixels(image: GpuArray) -> object:
    """A DLPack capsule. If the pixels of each row must be packed first, that happens on the GPU."""
    if image.dtype() != "uint8":
        raise TypeError(f"the image must hold uint8 pixels from 0 to 255, not {image.dtype()}")
    if not _native.has_packed_rows(image.array.shape, image.byte_strides()):
        image.pack("uint8")
    return image.capsule()
