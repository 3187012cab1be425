"""Threads, signals, forks and the end of the program."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import framerace

PRELUDE = """
import os, signal, sys, threading, time, numpy as np, framerace
random = np.random.default_rng(1)
noise = random.integers(256, size=(300, 300), dtype=np.uint8)

def interrupt_soon():
    # This thread runs only if the call has released the GIL. It waits until the call has done some work.
    def wait_and_interrupt(start=time.process_time()):
        while time.process_time() < start + 0.3:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)
    threading.Thread(target=wait_and_interrupt, daemon=True).start()

signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def output_of(code: str) -> str:
    done = subprocess.run([sys.executable, "-c", PRELUDE + code], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return done.stdout.strip()


def test_threads_share_objects(gray: Any, digits: Any, device: str) -> None:
    X, y, queries = digits
    faces = framerace.CascadeClassifier("lbpcascade_frontalface", device=device)
    knn = framerace.KNeighborsClassifier(device=device).fit(X, y)
    svc = framerace.SVC(device=device).fit(X, y)

    def work(index: int) -> list[Any]:
        image, rows = gray[index : 300 + 3 * index], queries[index : 9 * index + 1]
        edges = framerace.canny(image, low=index, device=device)
        return [edges, faces.detectMultiScale(image, minNeighbors=0), knn.predict(rows), svc.predict(rows)]

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(work, range(30)))
    for index, results in enumerate(together):
        for result, expected in zip(results, work(index), strict=True):
            assert np.any(expected) or index == 0
            assert_array_equal(result, expected)


# Left alone, each of these takes far more processor time than the test allows.
@pytest.mark.parametrize(
    ("setup", "call"),
    [
        (
            "a = np.tile(noise, (30, 30))",
            "framerace.canny(a, 1, 2, 255, gradient='wide', aperture=255, device='serial')",
        ),
        (
            "c = framerace.CascadeClassifier('haarcascade_eye')",
            "c.detectMultiScale(np.tile(noise, (20, 20)), 1.001, threads=1)",
        ),
        (
            "a = random.random((10**6, 16), 'f')\n"
            "k = framerace.KNeighborsClassifier(n_jobs=1).fit(a, a[:, 0] > 0.5)",
            "k.predict(a)",
        ),
        ("a = random.random((10**5, 17)); s = framerace.SVC(C=1e6)", "s.fit(a[:, 1:], a[:, 0] > 0.5)"),
    ],
    ids=["canny", "cascade", "knn", "svm"],
)
def test_ctrl_c_cancels(setup: str, call: str) -> None:
    code = f"""
{setup}
for attempt in 1, 2:
    start = time.process_time()
    interrupt_soon()
    try:
        {call}
    except KeyboardInterrupt:
        print(time.process_time() - start < 5 and framerace.canny(noise).any())
"""
    assert output_of(code) == "True\nTrue"


def test_a_handler_that_raises_nothing_leaves_the_answer_whole() -> None:
    code = """
calls = []
signal.signal(signal.SIGINT, lambda *_: calls.append(1))
expected = framerace.canny(noise, 1, 2, 31)
interrupt_soon()
while not calls:
    assert (framerace.canny(noise, 1, 2, 31, device="serial") == expected).all()
print(len(calls))
"""
    assert output_of(code) == "1"


def test_the_program_ends_while_daemon_threads_work() -> None:
    code = """
def work():
    while True:
        framerace.canny(noise)
for _ in range(4):
    threading.Thread(target=work, daemon=True).start()
kept = framerace.canny(noise)
time.sleep(0.1)
print("sklearn" in sys.modules)
"""
    assert output_of(code) == "False"


def test_forked_workers() -> None:
    code = """
import multiprocessing, warnings
warnings.simplefilter("ignore", DeprecationWarning)
expected = framerace.canny(noise)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(all((edges == expected).all() for edges in pool.map(framerace.canny, [noise] * 8)))
"""
    assert output_of(code) == "True"
