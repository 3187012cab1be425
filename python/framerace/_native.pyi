from collections.abc import Sequence
from enum import Enum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# The type, gamma, degree and coef0.
_Kernel: TypeAlias = tuple[int, float, int, float]
# The kernel, labels, counts, rho, support vectors and coefficients.
_Model: TypeAlias = tuple[_Kernel, list[int], list[int], list[float], Any, NDArray[np.float64]]

version: str
max_neighbors: int

class UnavailableError(RuntimeError): ...

class Target(Enum):
    serial = 0
    cpu = 1
    cuda = 2

class Execution:
    def __init__(self, target: Target, threads: int, gpus: Sequence[int], /) -> None: ...

def gpus() -> list[str]: ...

class CannyParams:
    def __init__(
        self,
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
        /,
    ) -> None: ...

def has_packed_rows(shape: tuple[int, ...], strides: tuple[int, ...], /) -> bool: ...
def canny(image: object, params: CannyParams, execution: Execution, /) -> NDArray[np.uint8]: ...
def canny_into(
    mask_address: int,
    mask_bytes: int,
    pixels: object,
    params: CannyParams,
    execution: Execution,
    stream: int,
    /,
) -> None: ...
def free_buffers() -> None: ...

class CascadeParams:
    def __init__(
        self,
        scale_factor: float,
        min_neighbors: int,
        min_size: tuple[int, int],
        max_size: tuple[int, int],
        equalize: bool,
        canny_pruning: bool,
        biggest_object: bool,
        rough_search: bool,
        scaling: str,
        follow_stage_tree: bool,
        /,
    ) -> None: ...

class Cascade:
    def __init__(self, contents: bytes, name: str, /) -> None: ...
    def window(self) -> tuple[int, int]: ...
    def detect(
        self, image: object, params: CascadeParams, execution: Execution, /
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
    def detect_lent(
        self, pixels: object, params: CascadeParams, execution: Execution, stream: int, /
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...

class KnnIndex:
    def __init__(self, references: NDArray[np.float32], labels: NDArray[np.int32], /) -> None: ...
    def build(self, execution: Execution, /) -> None: ...
    def vote(self, queries: object, k: int, execution: Execution, stream: int, /) -> NDArray[np.int32]: ...
    def neighbours(
        self, queries: object, k: int, execution: Execution, stream: int, /
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]: ...

def train_svm(
    rows: object,
    labels: NDArray[np.int32],
    kernel: _Kernel,
    cost: float,
    tolerance: float,
    cache_bytes: int,
    weights: dict[int, float],
    execution: Execution,
    /,
) -> tuple[_Model, NDArray[np.int32], int]: ...
def parse_svm(contents: bytes, name: str, /) -> tuple[_Model, int]: ...

class SvmModel:
    def __init__(
        self,
        kernel: _Kernel,
        labels: Sequence[int],
        counts: Sequence[int],
        rho: Sequence[float],
        vectors: object,
        coefficients: NDArray[np.float64],
        /,
    ) -> None: ...
    def predict(self, queries: object, execution: Execution, stream: int, /) -> NDArray[np.int32]: ...
    def decide(self, queries: object, threads: int, /) -> NDArray[np.float64]: ...
    def format(self) -> str: ...
