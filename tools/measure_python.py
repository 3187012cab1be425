#!/usr/bin/env python3
"""Prints how many microseconds a call takes in C++ and through the installed Python package.

    cmake --build build --target python_baseline
    python tools/measure_python.py build/tests/python/libpython_baseline.so [cpu|cuda]

The two take 100 turns of 21 calls in one process, and the table has the medians.
C++ is timed by its own clock.
"""

import ctypes
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sklearn.datasets import load_digits

import framerace


def compare(name: str, function: Any, arguments: list[Any], call: Callable[[], object]) -> None:
    function.restype = ctypes.c_double
    passed = [
        ctypes.c_void_p(value.ctypes.data) if isinstance(value, np.ndarray) else value for value in arguments
    ]

    def timed() -> float:
        start = time.perf_counter_ns()
        call()
        return (time.perf_counter_ns() - start) / 1000

    # Each side has its own code and tables, so it needs a run of calls to get them into the caches.
    turns = [
        (np.median([function(*passed) for _ in range(21)]), np.median([timed() for _ in range(21)]))
        for _ in range(100)
    ]
    cpp, python = np.median(turns, axis=0)
    more = np.median(np.diff(turns))
    print(f"{name:32}{cpp:10.1f}{python:10.1f}{more:+10.1f}")


def main(library: str, device: str = "cpu") -> None:
    baseline = ctypes.CDLL(str(Path(library).resolve()))
    if device == "cuda":
        baseline.useCuda()
    photo: Any = cv2.imread(str(Path(__file__).parents[1] / "resources/samples/astronaut.png"), 0)
    print(f"{device:32}{'C++':>10}{'Python':>10}{'more':>10}")
    for width, height in (64, 64), (1920, 1080):
        image = cv2.resize(photo, (width, height))
        call = partial(framerace.canny, image, device=device)
        compare(f"canny, {width}x{height}", baseline.timeCanny, [image, width, height], call)

    image = cv2.resize(photo, (64, 64))
    path = framerace.data.haarcascades + "haarcascade_frontalface_default.xml"
    detect = partial(framerace.CascadeClassifier(path, device=device).detectMultiScale, image)
    compare("detectMultiScale, 64x64", baseline.timeCascade, [path.encode(), image, 64, 64], detect)

    X, y = load_digits(return_X_y=True)
    rows, labels = np.ascontiguousarray(X, np.float32), y.astype(np.int32)
    knn = framerace.KNeighborsClassifier(device=device).fit(rows, labels)
    compare("k-NN, one digit", baseline.timeKnn, [rows, labels, *rows.shape], partial(knn.predict, rows[:1]))
    svc = framerace.SVC(device=device).fit(X, y)
    with tempfile.NamedTemporaryFile() as model:
        framerace.save_svm(svc, model.name)
        compare("SVM, one digit", baseline.timeSvm, [model.name.encode(), X, 64], partial(svc.predict, X[:1]))

    if device == "cuda":
        import cupy
        import torch

        pixels = torch.from_numpy(image).cuda()
        mask = torch.empty_like(pixels)
        arguments = [ctypes.c_void_p(pixels.data_ptr()), ctypes.c_void_p(mask.data_ptr()), 64, 64]
        for name, held in ("PyTorch", pixels), ("CuPy", cupy.asarray(image)):
            call = partial(framerace.canny, held, device=device)
            compare(f"canny, 64x64, {name}", baseline.timeCannyOnGpu, arguments, call)


if __name__ == "__main__":
    main(*sys.argv[1:])
