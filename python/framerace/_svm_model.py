"""A trained SVM as plain values, which can be pickled."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from . import _native

KERNELS = ("linear", "poly", "rbf", "sigmoid")


def native_rows(rows: Any) -> Any:
    """An array, or the parts of a CSR matrix, as the compiled module takes them."""
    if not scipy.sparse.issparse(rows):
        return np.ascontiguousarray(rows)
    if rows.shape[1] >= 2**31:
        raise ValueError(f"an SVM takes fewer than 2^31 features, not {rows.shape[1]}")
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    indices = np.ascontiguousarray(rows.indices, np.int32)
    return rows.indptr.astype(np.uintp), indices, np.ascontiguousarray(rows.data), rows.shape[1]


class Model(NamedTuple):
    """LIBSVM's layout and signs. `kernel` is the place in KERNELS, gamma, the degree and coef0.

    In an `SVC`, `labels` holds the place of each of the model's classes in `classes_`.
    """

    kernel: tuple[int, float, int, float]
    labels: list[int]
    counts: list[int]
    rho: list[float]
    vectors: Any
    coefficients: NDArray[np.float64]

    @classmethod
    def of(cls, fields: "_native._Model") -> "Model":
        model = cls(*fields)
        if not isinstance(model.vectors, tuple):
            return model
        starts, indices, values, columns = model.vectors
        shape = len(starts) - 1, columns
        return model._replace(
            vectors=scipy.sparse.csr_matrix((values, indices, starts.astype(np.int64)), shape)
        )

    def compiled(self) -> _native.SvmModel:
        return _native.SvmModel(
            self.kernel, self.labels, self.counts, self.rho, native_rows(self.vectors), self.coefficients
        )
