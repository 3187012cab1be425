"""From `device="..."` to where the work runs."""

import functools
import os
import re

from . import _checks, _native


def devices() -> dict[str, str]:
    """The values of `device` that work on this machine, each with a description.

    To learn why there is no GPU, make a call with `device="cuda"`: its error gives the reason.
    """
    found = {"cpu": "SIMD on every core", "serial": "the plain reference, on one thread"}
    return found | {f"cuda:{index}": name for index, name in enumerate(_native.gpus())}


@functools.lru_cache(maxsize=64, typed=True)
def execution(device: object, threads: int, default_gpu: int = 0) -> _native.Execution:
    """`device` may also be a `torch.device`. Plain "cuda" stands for `default_gpu`."""
    match = re.fullmatch(r"cpu|serial|cuda(?::([0-9]{1,4}(?:,[0-9]{1,4})*))?", str(device))
    if not match:
        raise ValueError(f"device must be 'cpu', 'cuda', 'cuda:1', 'cuda:0,1' or 'serial', not {device!r}")
    gpus = [int(index) for index in match[1].split(",")] if match[1] else [default_gpu]
    target = _native.Target[match[0].partition(":")[0]]
    return _native.Execution(target, _checks.whole("threads", threads), gpus)


def threads_of(n_jobs: int | None) -> int:
    """None and -1 take every core, and -2 all but one."""
    if n_jobs is None or n_jobs == -1:
        return 0
    if _checks.whole("n_jobs", n_jobs, -(2**31)) == 0:
        raise ValueError("n_jobs must not be 0; None takes every core")
    return n_jobs if n_jobs > 0 else max(1, len(os.sched_getaffinity(0)) + 1 + n_jobs)
