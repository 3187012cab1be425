"""k nearest neighbours with scikit-learn's interface."""

import warnings
from collections.abc import Callable
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._checks import one_of, whole
from ._classifier import Classifier

_Weights = Literal["uniform", "distance"] | Callable[[NDArray[np.float64]], NDArray[Any]] | None
_Neighbours = tuple[NDArray[np.float64], NDArray[np.int64]]


class KNeighborsClassifier(Classifier):
    """Exact Euclidean k-NN in float32. Of two rows at the same distance, the earlier one is the nearer.

    Args:
        n_neighbors: How many of the nearest training rows vote, up to 1,024. The smallest label wins a tie.
        weights: Equal votes, votes by the inverse of the distance, or a function from distances to weights.
        algorithm: Has no effect, because each of scikit-learn's choices is exact too.
        leaf_size: Has no effect.
        p: Must be 2.
        metric: Must be "minkowski", "euclidean" or "l2".
        n_jobs: How many threads the CPU uses; None takes every core.
        device: "cpu", "cuda", "cuda:1", "cuda:0,1" or "serial". The result does not depend on it.
    """

    __module__ = "framerace"
    _dtype = np.dtype(np.float32)
    _sparse_format = False

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: _Weights = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: str = "minkowski",
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: Any, y: Any) -> "KNeighborsClassifier":
        """Indexes a copy of the rows."""
        whole("n_neighbors", self.n_neighbors, 1, _native.max_neighbors)
        if not callable(self.weights):
            one_of("weights", self.weights, "uniform", "distance", None)
        one_of("algorithm", self.algorithm, "auto", "ball_tree", "kd_tree", "brute")
        one_of("metric", self.metric, "minkowski", "euclidean", "l2")
        if self.metric == "minkowski":
            one_of("p", self.p, 2)
        execution = self._execution()
        self._references, self.classes_, self._labels = self._training_set(X, y, copy=True)
        if not _suits_float32(self._references):
            message = (
                "float32 cannot hold the distances between these rows, so the neighbours may be wrong; "
                "centre and scale the features, for example with StandardScaler"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        self.n_samples_fit_ = len(self._labels)
        index = _native.KnnIndex(self._references, self._labels)
        index.build(execution)
        self._compiled = index
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row. None stands for the training rows, each without itself."""
        winners: NDArray[np.integer[Any]]
        if X is None or self.weights not in ("uniform", None):
            winners = self.predict_proba(X).argmax(axis=1)
        else:
            winners = self._ask(X, "vote", self._count(self.n_neighbors))
        return self.classes_.take(winners)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the votes, in the order of `classes_`."""
        distances, rows = self.kneighbors(X)
        classes = len(self.classes_)
        cells = self._labels[rows] + classes * np.arange(len(rows))[:, None]
        votes = np.bincount(cells.ravel(), self._weights_of(distances).ravel(), len(rows) * classes)
        table = votes.reshape(-1, classes)
        totals = table.sum(axis=1, keepdims=True)
        if not totals.all():
            raise ValueError("all neighbours of a row have the weight 0")
        shares: NDArray[np.float64] = table / totals
        return shares

    @overload
    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: Literal[True] = True
    ) -> _Neighbours: ...
    @overload
    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, *, return_distance: Literal[False]
    ) -> NDArray[np.int64]: ...
    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The distances and row numbers of each row's neighbours, nearest first.

        None stands for the training rows, each without itself.
        """
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        found = self._among_themselves(k) if X is None else self._ask(X, "neighbours", self._count(k))
        return found if return_distance else found[1]

    def _among_themselves(self, k: int) -> _Neighbours:
        check_is_fitted(self)
        count = self._count(k, spare=1)
        distances, rows = self._compiled.neighbours(self._references, count + 1, self._execution(), 0)
        others = rows != np.arange(len(rows))[:, None]
        others[others.all(axis=1), -1] = False  # Earlier copies of a row have pushed it off its own list.
        return distances[others].reshape(-1, count), rows[others].reshape(-1, count)

    def _count(self, k: int, spare: int = 0) -> int:
        count = whole("n_neighbors", k, 1, _native.max_neighbors - spare)
        if count + spare > self.__dict__.get("n_samples_fit_", count + spare):
            raise ValueError(
                f"n_neighbors = {k} needs {count + spare} rows, but n_samples_fit = {self.n_samples_fit_}"
            )
        return count

    def _weights_of(self, distances: NDArray[np.float64]) -> NDArray[Any]:
        if callable(self.weights):
            return np.asarray(self.weights(distances))
        if self.weights != "distance":
            return np.ones_like(distances)
        # Neighbours that coincide with the query outvote all others.
        coincide = distances == 0
        return np.where(coincide.any(axis=1, keepdims=True), coincide, 1 / np.where(coincide, 1, distances))

    def _compile(self) -> None:
        self._compiled = _native.KnnIndex(self._references, self._labels)


def _suits_float32(rows: NDArray[np.float32]) -> bool:
    """False if squared distances overflow or vanish, or if a large offset hides how the rows differ."""
    largest = max(float(rows.max()), -float(rows.min()))
    if 0 < largest < 1e-18 or 4 * largest**2 * rows.shape[1] > float(np.finfo(np.float32).max):
        return False
    # From 2^24 on, even whole numbers are rounded. The widest feature should span a thousand such steps.
    return largest < 2**24 or float(np.ptp(rows, axis=0).max()) > 1000 * largest / 2**24
