"""LIBSVM's model files, with the last line in which `framerace train svm` keeps class names and scaling."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._checks import shown
from ._svc import SVC
from ._svm_model import KERNELS, Model

_TRAILER_MARK = b"\n# framerace "


def load_svm(
    path: str | os.PathLike[str], *, zero_based: bool = False, n_jobs: int | None = None, device: str = "cpu"
) -> Any:
    """A fitted `SVC` from a model file of LIBSVM or of `framerace train svm`.

    If the file holds the scaling of its training rows, the result is a pipeline that applies it first.
    `classes_` is sorted. The support vectors and the pairs of classes keep the file's order.

    Pass `zero_based=True` if LIBSVM trained on features that were numbered from 0. Its file does not show
    that unless a support vector uses feature 0.
    """
    with open(path, "rb") as file:
        contents = file.read(1 << 16)
        if b"\0" not in contents:  # The start of a binary file is enough to refuse it.
            contents += file.read()
    fields, first_index = _native.parse_svm(contents, shown(path))
    model = Model.of(fields)
    kernel, gamma, degree, coef0 = model.kernel
    svc = SVC(degree=degree, gamma=gamma or "auto", coef0=coef0, n_jobs=n_jobs, device=device)
    svc.set_params(kernel=KERNELS[kernel])
    if _TRAILER_MARK not in contents:
        svc._adopt(_numbered_from(0 if zero_based else 1, model, first_index), np.array(model.labels))
        return svc
    try:
        trailer = json.loads(contents.rpartition(_TRAILER_MARK)[2])
        if trailer["format"] != 1:
            raise ValueError("it is from a later version")
        model = _numbered_from(trailer.get("first_index", 1), model, first_index)
        svc._adopt(model, _classes(trailer, model.labels))
        svc.n_features_in_ = len(trailer["features"]) + trailer.get("more_features", 0)
        scaler = _scaler(trailer)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(
            f"{shown(path)}: the last line, with the class names and scaling, cannot be used: {error}"
        ) from error
    return make_pipeline(scaler, svc) if scaler else svc


def save_svm(svc: SVC, path: str | os.PathLike[str]) -> None:
    """Writes a fitted `SVC`, whose classes must be whole numbers, for LIBSVM and `framerace run svm`."""
    if not isinstance(svc, SVC):
        raise TypeError(f"save_svm takes a framerace.SVC, not {type(svc).__name__}")
    check_is_fitted(svc)
    classes = svc.classes_.tolist()
    if not all(
        isinstance(label, int | float) and label == int(label) and abs(label) < 2**31 for label in classes
    ):
        raise ValueError("a LIBSVM file holds only classes that are 32-bit whole numbers; pickle holds any")
    labels = [int(classes[place]) for place in svc._model.labels]
    Path(path).write_text(svc._model._replace(labels=labels).compiled().format())


def _numbered_from(first_index: int, model: Model, first_in_file: int) -> Model:
    """Puts back the column of a first feature that no support vector uses."""
    if first_in_file <= first_index:
        return model
    columns = [np.zeros((model.vectors.shape[0], 1)), model.vectors]
    if scipy.sparse.issparse(model.vectors):
        return model._replace(vectors=scipy.sparse.hstack(columns, format="csr"))
    return model._replace(vectors=np.hstack(columns))


def _classes(trailer: Any, labels: list[int]) -> NDArray[Any]:
    names = [trailer["names"][trailer["labels"].index(label)] for label in labels]
    if not trailer.get("numeric", True):
        return np.array(names)
    numbers = [float(name) for name in names]
    return np.array(labels if numbers == labels else numbers)


def _scaler(trailer: Any) -> Any:
    """None if the features were not scaled."""
    features, more = trailer["features"], trailer.get("more_features", 0)
    if any("category" in feature for feature in features):
        raise ValueError(
            "only the program encodes words as this model's training did; use `framerace run svm`"
        )
    offsets = np.r_[[feature.get("offset", 0.0) for feature in features], np.zeros(more)]
    divisors = np.r_[
        [feature.get("divisor", 1.0) for feature in features], np.full(more, trailer.get("more_divisor", 1.0))
    ]
    if not offsets.any() and (divisors == 1).all():
        return None
    scaler = StandardScaler(with_mean=bool(offsets.any()))
    scaler.mean_, scaler.scale_, scaler.n_features_in_ = offsets, divisors, len(offsets)
    return scaler
