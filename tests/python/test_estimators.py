"""Both classifiers as parts of scikit-learn."""

import copy
import pickle
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors, svm
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import framerace

both = pytest.mark.parametrize("kind", [framerace.KNeighborsClassifier, framerace.SVC])


@parametrize_with_checks([framerace.KNeighborsClassifier(), framerace.SVC()])  # type: ignore[misc]
def test_estimator_checks(estimator: Any, check: Any) -> None:
    check(estimator)


@pytest.mark.parametrize(
    ("ours", "theirs", "grid"),
    [
        (
            framerace.KNeighborsClassifier,
            neighbors.KNeighborsClassifier,
            {"last__n_neighbors": np.arange(1, 9, 3)},
        ),
        (framerace.SVC, svm.SVC, {"last__C": [0.1, 10], "last__gamma": ["auto", 0.5]}),
    ],
)
def test_grid_search_equals_scikit_learn(ours: Any, theirs: Any, grid: Any, device: str) -> None:
    X, y = load_wine(return_X_y=True, as_frame=True)

    def scores(last: Any, jobs: int) -> Any:
        pipeline = Pipeline([("scale", StandardScaler()), ("last", last)]).set_output(transform="pandas")
        return (
            GridSearchCV(pipeline, grid, n_jobs=jobs, error_score="raise")
            .fit(X, y)
            .cv_results_["mean_test_score"]
        )

    assert_allclose(scores(ours(device=device), 2 if device == "cpu" else 1), scores(theirs(), 1))


@both
def test_copies_predict_the_same(kind: Any, digits: Any, tmp_path: Path, device: str) -> None:
    X, y, queries = digits
    fitted = kind(device=device).fit(X, y)
    expected = fitted.predict(queries)
    joblib.dump(fitted, tmp_path / "model")
    for other in (
        pickle.loads(pickle.dumps(fitted)),
        copy.deepcopy(fitted),
        joblib.load(tmp_path / "model", "r"),
    ):
        assert_array_equal(other.predict(queries), expected)
        assert_array_equal(other.set_params(device="serial").predict(queries), expected)


@both
def test_the_training_rows_may_change_afterwards(kind: Any, digits: Any) -> None:
    X, y, queries = digits
    X = X.astype(kind._dtype)
    fitted = kind().fit(X, y)
    expected = fitted.predict(queries)
    X[:], y[:] = 0, 0
    assert len(set(expected)) == 10
    assert_array_equal(fitted.predict(queries[::-1]), expected[::-1])


@both
def test_any_layout_and_type_of_rows(kind: Any, digits: Any) -> None:
    X, y, queries = digits

    def forms(rows: Any) -> list[Any]:
        unaligned = np.frombuffer(b"\0" + rows.astype(kind._dtype).tobytes(), kind._dtype, offset=1)
        return [unaligned.reshape(rows.shape), np.asfortranarray(rows), rows.astype(">f8"), rows.astype("f2")]

    expected = kind().fit(X, y).predict(queries)
    for rows, asked in zip(forms(X), forms(queries), strict=True):
        assert_array_equal(kind().fit(rows, y).predict(asked), expected)


@both
def test_bad_queries_and_a_failed_fit(kind: Any, digits: Any, device: str) -> None:
    X, y, queries = digits
    fitted = kind(device=device).fit(X, y)
    queries[100, 3] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        fitted.predict(queries)
    with pytest.raises(ValueError, match="X has 63 features"):
        fitted.predict(X[:, 1:])
    with pytest.raises(ValueError, match="NaN"):
        fitted.fit(queries, y[: len(queries)])
    with pytest.raises(NotFittedError):
        fitted.predict(X)
