import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.datasets import dump_svmlight_file, load_wine

import framerace

SETTINGS = [
    {},
    {"kernel": "linear", "C": 0.01},
    {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": 0.001, "decision_function_shape": "ovo"},
    {"kernel": "sigmoid", "gamma": 1e-4},
    {"C": 0.1, "class_weight": {0: 5, 1: 0.5}},
    {"C": 0.1, "class_weight": "balanced", "cache_size": 1},
]


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize("classes", [2, 4])
def test_equals_scikit_learn(digits: Any, setting: dict[str, Any], classes: int, device: str) -> None:
    X, y, queries = digits
    y = y % classes
    ours = framerace.SVC(tol=1e-5, device=device, **setting).fit(X, y)
    theirs = svm.SVC(tol=1e-5, **setting).fit(X, y)
    assert_allclose(ours.decision_function(queries), theirs.decision_function(queries), atol=2e-3)
    assert_array_equal(ours.predict(queries), theirs.predict(queries))
    assert_allclose(ours.intercept_, theirs.intercept_, atol=2e-3)
    assert_array_equal(X[ours.support_], ours.support_vectors_)
    assert_array_equal(np.bincount(y[ours.support_]), ours.n_support_)
    difference = np.zeros((classes - 1, len(X)))
    difference[:, ours.support_] += ours.dual_coef_
    difference[:, theirs.support_] -= theirs.dual_coef_
    assert np.abs(difference).max() < 0.05 * ours.C
    assert hasattr(ours, "coef_") == hasattr(theirs, "coef_")
    if hasattr(theirs, "coef_"):
        assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)


def test_sparse_rows(digits: Any, device: str) -> None:
    X, y, queries = digits
    ours = framerace.SVC(tol=1e-5, device=device).fit(scipy.sparse.csc_array(X), y)
    expected = svm.SVC(tol=1e-5).fit(X, y).predict(queries)
    unsorted = scipy.sparse.csr_matrix(queries[:, ::-1])
    unsorted = scipy.sparse.csr_matrix((unsorted.data, 63 - unsorted.indices, unsorted.indptr), queries.shape)
    for rows in queries, scipy.sparse.coo_array(queries), unsorted:
        assert_array_equal(ours.predict(rows), expected)
    assert len(ours.support_) == ours.n_support_.sum()


def libsvm(tool: str, options: str, X: Any, y: Any, folder: Path, *outputs: str) -> None:
    if not shutil.which(tool):
        pytest.skip("libsvm-tools is not installed")
    dump_svmlight_file(X, y, str(folder / "rows"), zero_based=False)
    subprocess.run([tool, "-q", *options.split(), "rows", *outputs], cwd=folder, check=True)


def libsvm_labels(queries: Any, folder: Path) -> Any:
    libsvm("svm-predict", "", queries, np.zeros(len(queries)), folder, "digits.model", "labels")
    return np.loadtxt(folder / "labels")


@pytest.mark.parametrize("options", ["-g 0.001", "-t 0", "-s 1 -t 1 -d 2"])
def test_libsvm_model_gives_libsvm_labels(digits: Any, options: str, tmp_path: Path, device: str) -> None:
    X, y, queries = digits
    libsvm("svm-train", options, X, y * 3 - 7, tmp_path, "digits.model")
    ours = framerace.load_svm(tmp_path / "digits.model", device=device)
    assert_array_equal(ours.predict(queries), libsvm_labels(queries, tmp_path))


@pytest.mark.parametrize("labels", [[1, -1], [2, 7], [7, 2], [4, 9, 1]])
def test_libsvm_model_has_sorted_classes(digits: Any, labels: list[int], tmp_path: Path) -> None:
    X, y, queries = digits
    y = np.take(labels, (y - y[0]) % len(labels))
    libsvm("svm-train", "-t 0 -c 0.001", X, y, tmp_path, "digits.model")
    ours = framerace.load_svm(tmp_path / "digits.model")
    theirs = svm.SVC(kernel="linear", C=0.001).fit(X, y)
    assert ours.classes_.tolist() == sorted(labels)
    assert_array_equal(ours.predict(queries), libsvm_labels(queries, tmp_path))
    differences = np.abs(ours.decision_function(queries) - theirs.decision_function(queries))
    assert np.quantile(differences, 0.98) < 0.01  # A vote may flip within the training's tolerance.
    if len(labels) == 2:
        assert_allclose(queries @ ours.coef_[0] + ours.intercept_, ours.decision_function(queries))
    framerace.save_svm(ours, tmp_path / "digits.model")
    assert_array_equal(ours.predict(queries), libsvm_labels(queries, tmp_path))


def test_features_numbered_from_zero(digits: Any, tmp_path: Path) -> None:
    X, y, queries = digits
    assert not X[:, 0].any()
    # This file is the one that LIBSVM writes for X, numbered from 0.
    fitted = framerace.SVC().fit(X[:, 1:], y)
    framerace.save_svm(fitted, tmp_path / "digits.model")
    loaded = framerace.load_svm(tmp_path / "digits.model", zero_based=True)
    assert_array_equal(loaded.predict(queries), fitted.predict(queries[:, 1:]))


def test_libsvm_reads_a_saved_model(digits: Any, tmp_path: Path, device: str) -> None:
    X, y, queries = digits
    ours = framerace.SVC(device=device).fit(X, y * 3.0 - 7)
    framerace.save_svm(ours, tmp_path / "digits.model")
    assert_array_equal(ours.predict(queries), libsvm_labels(queries, tmp_path))
    with pytest.raises(ValueError, match="whole numbers"):
        framerace.save_svm(ours.fit(X, y.astype(str)), tmp_path / "digits.model")


@pytest.mark.parametrize("scale", ["none", "0..1", "standard"])
def test_the_programs_model_brings_its_names_and_scaling(scale: str, tmp_path: Path) -> None:
    program = os.environ.get("FRAMERACE_PROGRAM", "")
    if not os.path.exists(program):
        pytest.skip("the program is not built")
    wine = load_wine(as_frame=True)
    names = np.array(["red", "white", "rosé"])[wine.target]
    table, model = tmp_path / "wine.csv", tmp_path / "wine.model"
    wine.data.assign(label=names).to_csv(table, index=False)
    subprocess.run([program, "train", "svm", table, "--scale", scale, "-o", model], check=True)
    answer = json.loads(subprocess.check_output([program, "run", "svm", table, "--model", model, "--json"]))
    labels = framerace.load_svm(model).predict(wine.data.to_numpy())
    assert labels.tolist() == answer["labels"]
    assert np.mean(labels == names) > 0.95


def test_damaged_files_are_refused(digits: Any, tmp_path: Path) -> None:
    path = tmp_path / "bad.model"
    framerace.save_svm(framerace.SVC().fit(*digits[:2]), path)
    text = path.read_bytes()
    for contents in (
        b"",
        b"\xff\0\1",
        text[:5000],
        text + b'# framerace {"format":1}',
        text + b"# framerace {",
    ):
        path.write_bytes(contents)
        with pytest.raises(ValueError, match=r"bad\.model"):
            framerace.load_svm(path)


@pytest.mark.parametrize(
    "wrong", [{"C": 0}, {"gamma": 0}, {"gamma": "big"}, {"kernel": "precomputed"}, {"tol": -1}]
)
def test_what_it_cannot_do_is_refused(digits: Any, wrong: dict[str, Any]) -> None:
    with pytest.raises(ValueError, match=f"^{next(iter(wrong))} must be"):
        framerace.SVC(**wrong).fit(*digits[:2])
