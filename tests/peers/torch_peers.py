"""Times PyTorch on the work that Framerace is compared with.

It times as `framerace bench` times its own compute phase: float32 data resident on the device, host
clock around the call and a synchronise, median after a warm-up. PyTorch rounds otherwise than OpenCV
and LIBSVM, so only the times can be compared.

    python3 tests/peers/torch_peers.py [NAME...]
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import torch

Work = Callable[[], object]
DEVICE = "cuda"


def knn(queries: int, k: int) -> Work:
    """A matrix product and top-k over 1M x 128 references, whose norms are prepared."""
    references = torch.rand(1_000_000, 128, device=DEVICE)
    norms = references.square().sum(dim=1)
    chunks = torch.rand(queries, 128, device=DEVICE).split(1000)

    def search(chunk: torch.Tensor) -> object:
        # A query's own norm does not change the order.
        scores = torch.addmm(norms, chunk, references.T, alpha=-2)
        return scores.min(dim=1) if k == 1 else scores.topk(k, dim=1, largest=False)

    return lambda: [search(chunk) for chunk in chunks]


def svm_predict() -> Work:
    """10,000 queries against 20,000 x 784 RBF support vectors of 10 classes, one against one."""
    count, features, classes = 20_000, 784, 10
    gamma = 1 / features
    vectors = torch.rand(count, features, device=DEVICE)
    scaled_norms = -gamma * vectors.square().sum(dim=1)
    queries = torch.rand(10_000, features, device=DEVICE)
    first, second = torch.triu_indices(classes, classes, offset=1, device=DEVICE)
    owner = (torch.arange(count, device=DEVICE) * classes // count)[:, None]
    takes_part = (owner == first) | (owner == second)
    coefficients = torch.randn(count, len(first), device=DEVICE) * takes_part
    rho = torch.randn(len(first), device=DEVICE)

    def predict() -> object:
        kernel = torch.addmm(scaled_norms, queries, vectors.T, alpha=2 * gamma)
        kernel.sub_(gamma * queries.square().sum(dim=1, keepdim=True)).exp_()
        winners = torch.where(kernel @ coefficients > rho, first, second)
        votes = torch.zeros(len(queries), classes, dtype=torch.int64, device=DEVICE)
        return votes.scatter_add_(1, winners, torch.ones_like(winners)).argmax(dim=1)

    return predict


def array_sum() -> Work:
    """The sum of 2^28 floats."""
    values = torch.rand(1 << 28, device=DEVICE)
    return lambda: values.sum()


PEERS: dict[str, Callable[[], Work]] = {
    "knn-batch": partial(knn, queries=10_000, k=16),
    "knn-nearest": partial(knn, queries=10_000, k=1),
    "knn-single": partial(knn, queries=1, k=16),
    "svm-predict": svm_predict,
    "sum": array_sum,
}


def milliseconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1000


def samples_of(work: Work) -> list[float]:
    """From 3 to 41 times, after a warm-up: as many as fit in about 300 ms."""
    milliseconds(work)
    samples: list[float] = []
    while len(samples) < 3 or (len(samples) < 41 and sum(samples) < 300):
        samples.append(milliseconds(work))
    return samples


def main() -> int:
    parser = argparse.ArgumentParser(description="Times PyTorch on the GPU.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(PEERS)}; all by default")
    names = parser.parse_args().names or list(PEERS)
    if unknown := [name for name in names if name not in PEERS]:
        parser.error(f"there is no peer {unknown[0]}; choose from {', '.join(PEERS)}")
    if not torch.cuda.is_available():
        print("PyTorch finds no CUDA device", file=sys.stderr)
        return 3

    torch.manual_seed(0)
    torch.set_float32_matmul_precision("highest")
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    for name in names:
        samples = samples_of(PEERS[name]())
        print(f"{name:12} {statistics.median(samples):9.3f} ms, median of {len(samples)}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
