"""Support vector classification with scikit-learn's interface."""

import itertools
import warnings
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight

from . import _native
from ._checks import one_of, real, whole
from ._classifier import Classifier, on_host
from ._devices import threads_of
from ._svm_model import KERNELS, Model, native_rows


class SVC(Classifier):
    """C-SVC, one class against another. Training agrees with LIBSVM's to within `tol`.

    Args:
        C: The price of a training row on the wrong side of the margin.
        kernel: The kernel function.
        degree: Of the polynomial kernel.
        gamma: A number above 0, "auto" for 1 / features, or "scale" for 1 / (features * X.var()).
        coef0: Of the polynomial and sigmoid kernels.
        tol: Training ends when no two rows violate the optimum by more than this.
        cache_size: The most MiB for kernel values; None chooses by the device.
        class_weight: A factor on C for each label, or "balanced".
        decision_function_shape: A value for each class ("ovr"), or for each pair of classes ("ovo").
        random_state: Has no effect, because nothing is random.
        n_jobs: How many threads the CPU uses; None takes every core.
        device: "cpu", "cuda", "cuda:1", "cuda:0,1" or "serial". A fitted model predicts the same on each.
    """

    __module__ = "framerace"
    _dtype = np.dtype(np.float64)
    _sparse_format = "csr"

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Literal["linear", "poly", "rbf", "sigmoid"] = "rbf",
        degree: int = 3,
        gamma: float | Literal["scale", "auto"] = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        random_state: object = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.decision_function_shape = decision_function_shape
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: Any, y: Any) -> "SVC":
        """Trains on an array, a data frame or a sparse matrix."""
        one_of("kernel", self.kernel, *KERNELS)
        one_of("decision_function_shape", self.decision_function_shape, "ovr", "ovo")
        cost, tolerance = _positive("C", self.C), _positive("tol", self.tol)
        cache = 0 if self.cache_size is None else min(_positive("cache_size", self.cache_size), 2**30)
        execution = self._execution()
        X, classes, labels = self._training_set(X, y, copy=False)
        if len(classes) < 2:
            raise ValueError("training needs at least 2 classes, but y has 1 class")
        weights = compute_class_weight(self.class_weight, classes=classes, y=classes[labels])
        kernel = (
            KERNELS.index(self.kernel),
            self._gamma_for(X),
            whole("degree", self.degree),
            real("coef0", self.coef0),
        )

        # The solver numbers the classes as they first appear, and scikit-learn sorts them.
        order = np.argsort(labels, kind="stable").astype(np.int32)
        fields, support, unconverged = _native.train_svm(
            native_rows(X[order]),
            labels[order],
            kernel,
            cost,
            tolerance,
            int(cache * 2**20),
            dict(enumerate(weights.tolist())),
            execution,
        )
        if unconverged:
            message = (
                f"{unconverged} pairs of classes did not reach the tolerance; scale the features or lower C"
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.class_weight_: NDArray[np.float64] = weights
        self.support_: NDArray[np.int32] = order[support]
        self._adopt(Model.of(fields), classes)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row: exactly the one that LIBSVM gives with the same model."""
        winners: NDArray[np.int32] = self._ask(X, "predict")
        return self.classes_.take(winners)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """scikit-learn's decision values. They are computed on the CPU, with LIBSVM's arithmetic."""
        rows = native_rows(self._checked(on_host(X)))
        pairs: NDArray[np.float64] = self._compiled.decide(rows, threads_of(self.n_jobs))
        if len(self.classes_) == 2:
            return self._sign() * pairs[:, 0]
        if self.decision_function_shape == "ovo":
            return pairs
        return _by_class(pairs, len(self.classes_))[:, np.argsort(self._model.labels)]

    @property
    def support_vectors_(self) -> Any:
        """Grouped by class."""
        return self._model.vectors

    @property
    def n_support_(self) -> NDArray[np.int32]:
        """The number of support vectors of each class."""
        return np.array(self._model.counts, np.int32)

    @property
    def dual_coef_(self) -> NDArray[np.float64]:
        """The coefficients of the support vectors, in scikit-learn's layout."""
        return self._sign() * self._model.coefficients.T

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """The constant of each pair's classifier."""
        return -self._sign() * np.array(self._model.rho)

    @property
    def coef_(self) -> NDArray[np.float64]:
        """For the linear kernel, the weight of each feature in each pair's classifier."""
        if KERNELS[self._model.kernel[0]] != "linear":
            raise AttributeError("coef_ is only available with the linear kernel")
        bounds = itertools.pairwise([0, *itertools.accumulate(self._model.counts)])
        groups = [slice(start, end) for start, end in bounds]
        vectors, dual = self.support_vectors_, self.dual_coef_
        return np.array(
            [
                dual[j - 1, groups[i]] @ vectors[groups[i]] + dual[i, groups[j]] @ vectors[groups[j]]
                for i, j in itertools.combinations(range(len(groups)), 2)
            ]
        )

    def _sign(self) -> int:
        """Of two classes, scikit-learn's positive one has the larger label, and LIBSVM's comes first."""
        return -1 if self._model.labels == [0, 1] else 1

    def _gamma_for(self, X: Any) -> float:
        if not isinstance(self.gamma, str):
            return _positive("gamma", self.gamma)
        one_of("gamma", self.gamma, "scale", "auto")
        if self.gamma == "auto":
            return float(1 / X.shape[1])
        variance = X.multiply(X).mean() - X.mean() ** 2 if scipy.sparse.issparse(X) else X.var()
        return float(1 / (X.shape[1] * variance)) if variance != 0 else 1.0

    def _adopt(self, model: Model, classes: NDArray[Any]) -> None:
        """`classes` are in the model's order. scikit-learn's scorers rely on `classes_` being sorted."""
        self.classes_, places = np.unique(classes, return_inverse=True)
        self._model = model._replace(labels=places.tolist())
        self._compile()

    def _compile(self) -> None:
        self._compiled = self._model.compiled()

    def _native_rows(self, rows: Any) -> Any:
        return native_rows(rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _positive(name: str, value: object) -> float:
    if not 0 < (number := real(name, value)) < np.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value}")
    return number


def _by_class(pairs: NDArray[np.float64], classes: int) -> NDArray[np.float64]:
    """Each class's votes, plus its summed margins squeezed below 1/3, so that they only break ties."""
    votes, margins = np.zeros((2, len(pairs), classes))
    for values, (i, j) in zip(pairs.T, itertools.combinations(range(classes), 2), strict=True):
        votes[:, i] += values >= 0
        votes[:, j] += values < 0
        margins[:, i] += values
        margins[:, j] -= values
    scores: NDArray[np.float64] = votes + margins / (3 * (np.abs(margins) + 1))
    return scores
