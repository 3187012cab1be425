"""What the two classifiers share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._devices import execution, threads_of
from ._gpu_arrays import GpuArray, on_gpu


def on_host(array: Any) -> Any:
    held = on_gpu(array)
    return held.to_host() if held else array


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A fitted classifier holds a compiled object in `_compiled`, which is made anew after unpickling."""

    device: str
    n_jobs: int | None
    classes_: NDArray[Any]
    _dtype: np.dtype[Any]
    _sparse_format: str | bool

    def _compile(self) -> None:
        raise NotImplementedError

    def _execution(self, default_gpu: int = 0) -> _native.Execution:
        return execution(self.device, threads_of(self.n_jobs), default_gpu)

    def _training_set(self, X: Any, y: Any, copy: bool) -> tuple[Any, NDArray[Any], NDArray[np.int32]]:
        """The rows, the sorted classes, and each row's place among them."""
        self.__dict__.pop("_compiled", None)  # A fit that fails leaves the classifier unfitted.
        X, y = validate_data(
            self,
            on_host(X),
            on_host(y),
            dtype=self._dtype,
            order="C",
            accept_sparse=self._sparse_format,
            copy=copy,
        )
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        return X, classes, labels.astype(np.int32)

    def _is_plain(self, X: Any) -> bool:
        """True for queries that can skip scikit-learn's checks, which take longer than a small prediction."""
        state = self.__dict__
        return (
            type(X) is np.ndarray
            and X.ndim == 2
            and len(X) > 0
            and X.shape[1] == state.get("n_features_in_", X.shape[1])
            and X.dtype.kind in "fiub"
            and "_compiled" in state
            and "feature_names_in_" not in state
        )

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(
            self, X, reset=False, dtype=self._dtype, order="C", accept_sparse=self._sparse_format
        )

    def _ask(self, X: Any, method: str, *arguments: object) -> Any:
        """Calls the compiled object with the queries, the arguments, an execution and a stream."""
        if self._is_plain(X):
            queries = np.ascontiguousarray(X, self._dtype)
            try:
                return getattr(self._compiled, method)(queries, *arguments, self._execution(), 0)
            except ValueError:
                self._checked(X)  # It words the error as scikit-learn's users know it.
                raise
        if held := on_gpu(X):
            queries, gpu, stream = self._gpu_queries(held), held.gpu, held.stream()
        else:
            queries, gpu, stream = self._native_rows(self._checked(X)), 0, 0
        return getattr(self._compiled, method)(queries, *arguments, self._execution(gpu), stream)

    def _native_rows(self, rows: Any) -> Any:
        return rows

    def _gpu_queries(self, held: GpuArray) -> Any:
        check_is_fitted(self)
        shape = tuple(held.array.shape)
        if len(shape) != 2 or shape[0] == 0 or shape[1] != getattr(self, "n_features_in_", shape[1]):
            raise ValueError(
                f"X has the shape {shape}, but must have rows with the features of the training set"
            )
        if "complex" in held.dtype():
            raise ValueError("Complex data not supported")
        held.pack(self._dtype.type.__name__)
        if not held.is_finite():
            raise ValueError(f"X contains NaN, infinity or a value too large for {self._dtype}")
        return held.capsule()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose label is predicted correctly."""
        return float(super().score(X, on_host(y), on_host(sample_weight)))

    def __sklearn_is_fitted__(self) -> bool:
        return "_compiled" in self.__dict__

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_compiled" in state:
            state["_compiled"] = None
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_compiled" in state:
            self._compile()
