from typing import Any

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, neighbors

import framerace


@pytest.fixture
def blobs() -> Any:
    """No two distances are equal, so scikit-learn has only one right answer."""
    random = np.random.default_rng(1)
    places = random.integers(3, size=500)
    rows = (random.normal(size=(500, 7)) + places[:, None]).astype(np.float32).astype(float)
    return rows[:400], np.array(["pear", "apple", "fig"])[places[:400]], rows[380:]


@pytest.mark.parametrize("weights", ["uniform", "distance", lambda distances: np.exp(-distances)])
@pytest.mark.parametrize("k", [1, 4, 25])
def test_equals_scikit_learn(blobs: Any, weights: Any, k: int, device: str) -> None:
    X, y, queries = blobs
    ours = framerace.KNeighborsClassifier(k, weights=weights, device=device).fit(X, y)
    theirs = neighbors.KNeighborsClassifier(k, weights=weights).fit(X, y)
    for rows in queries, None:
        assert_array_equal(ours.predict(rows), theirs.predict(rows))
        assert_allclose(ours.predict_proba(rows), theirs.predict_proba(rows), atol=1e-6)
        assert_allclose(ours.kneighbors(rows)[0], theirs.kneighbors(rows)[0], rtol=1e-6)
        assert_array_equal(ours.kneighbors(rows, 3, return_distance=False), theirs.kneighbors(rows, 3, False))


@pytest.mark.opencv4
def test_ties_are_broken_as_by_opencv(digits: Any, device: str) -> None:
    X, y, queries = digits
    peer = cv2.ml.KNearest.create()
    peer.train(X.astype(np.float32), cv2.ml.ROW_SAMPLE, y.astype(np.int32))
    _, labels, voters, squared = peer.findNearest(queries.astype(np.float32), 6)
    ours = framerace.KNeighborsClassifier(6, device=device).fit(X, y)
    distances, rows = ours.kneighbors(np.asfortranarray(queries))
    assert_array_equal(ours.predict(queries.astype(np.uint8)), labels.ravel())
    assert_array_equal(y[rows], voters)
    assert_array_equal(distances, np.sqrt(squared.astype(float)))


def test_queries_beyond_one_batch(device: str) -> None:
    random = np.random.default_rng(2)
    X, queries = random.random((1100, 3)), random.random((4200, 3))  # A batch holds 4,096 of these.
    knn = framerace.KNeighborsClassifier(1024, device=device).fit(X, X[:, 0] > np.median(X[:, 0]))
    halves = queries[:2100], queries[2100:]
    labels = knn.predict(queries)
    assert set(labels[4096:]) == {False, True}
    assert_array_equal(labels, np.concatenate([knn.predict(half) for half in halves]))
    for whole, *parts in zip(knn.kneighbors(queries), *map(knn.kneighbors, halves), strict=True):
        assert_array_equal(whole, np.concatenate(parts))
    queries[-1, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        knn.predict(queries)
    with config_context(assume_finite=True), pytest.raises(ValueError, match="first 4096 .* query 104 is"):
        knn.predict(queries)


def test_neighbours_beyond_the_memory_are_refused_before_the_search() -> None:
    knn = framerace.KNeighborsClassifier(1024).fit(np.zeros((1024, 1)), np.arange(1024) % 2)
    with pytest.raises(MemoryError, match="the neighbours"):
        knn.kneighbors(np.zeros((500_000_000, 1), np.float32))  # These pages are never touched.


def test_a_row_is_not_its_own_neighbour_among_copies() -> None:
    knn = framerace.KNeighborsClassifier(2).fit(np.zeros((4, 1)), [0, 1, 0, 1])
    assert knn.kneighbors(return_distance=False).tolist() == [[1, 2], [0, 2], [0, 1], [0, 1]]


@pytest.mark.parametrize(
    "wrong", [{"n_neighbors": 0}, {"n_neighbors": 401}, {"p": 1}, {"metric": "cosine"}, {"n_jobs": 0}]
)
def test_what_it_cannot_do_is_refused(blobs: Any, wrong: dict[str, Any]) -> None:
    with pytest.raises(ValueError, match=f"^{next(iter(wrong))} "):
        framerace.KNeighborsClassifier(**wrong).fit(*blobs[:2]).predict(blobs[2])


@pytest.mark.parametrize(("factor", "offset"), [(1e20, 0), (1e-25, 0), (1, 1e9), (1, -1e9)])
def test_rows_that_float32_cannot_tell_apart(blobs: Any, factor: float, offset: float) -> None:
    with pytest.warns(RuntimeWarning, match="scale the features"):
        framerace.KNeighborsClassifier().fit(blobs[0] * factor + offset, blobs[1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("factor", [2.0**-40, 2.0**40])
def test_small_and_large_rows_give_the_same_labels(blobs: Any, factor: float) -> None:
    X, y, queries = blobs
    knn = framerace.KNeighborsClassifier()
    assert_array_equal(knn.fit(X * factor, y).predict(queries * factor), knn.fit(X, y).predict(queries))
