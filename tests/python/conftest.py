import os
from pathlib import Path
from typing import Any

import cv2
import pytest
from sklearn.datasets import load_digits

import framerace

SAMPLES = Path(__file__).parents[2] / "resources" / "samples"


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("opencv4") and cv2.getVersionMajor() > 4:
        pytest.skip("OpenCV 5's wheels have no cascades or k-NN")
    if item.get_closest_marker("gpu") and "cuda:0" not in framerace.devices():
        assert not os.environ.get("FRAMERACE_REQUIRE_GPU"), "there is no GPU"
        pytest.skip("there is no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def photo() -> Any:
    return cv2.imread(str(SAMPLES / "astronaut.png"))


@pytest.fixture
def gray(photo: Any) -> Any:
    return cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)


@pytest.fixture
def digits() -> Any:
    """Training rows, their labels, and queries."""
    X, y = load_digits(return_X_y=True)
    return X[5:805], y[5:805], X[805:1200]
