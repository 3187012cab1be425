"""Measures the first two tables of docs/performance.md with `framerace bench`, and the peers in the same run.

    python3 tools/measure_kernels.py DATA [--only WORD...] [--program PATH] [--keep FOLDER]

DATA holds images/landscape_12mp.jpg, images/solvay_1927.jpg, images/obama-1080p.jpg and
letter-recognition.data. NPP is timed if nvcc and Python's OpenCV are installed, and PyTorch if it is.
Exits with 1 if a row could not be measured, or an answer was wrong.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RESIDENT, WHOLE = "compute_ms", "end_to_end_ms"
TIMES = "\N{MULTIPLICATION SIGN}"
MISSING = "NOT MEASURED"
Point = dict[str, Any]


@dataclass(frozen=True)
class Gpu:
    """A row of the GPU table. `values` picks settings of the benchmark's sweep."""

    title: str
    span: str
    values: tuple[str, ...] = ()
    peer: str = ""
    backend: str = "cuda"


@dataclass(frozen=True)
class Cpu:
    """A row of the CPU table: `cpu` over the peer library."""

    title: str
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Benchmark:
    name: str
    arguments: str
    rows: tuple[Gpu | Cpu, ...]
    backends: str = "cpu,opencv,cuda"


BIG = "{data}/images/landscape_12mp.jpg --size 5184x3456"
HD = "{data}/images/landscape_12mp.jpg --size 1920x1080"
PORTRAIT = "{data}/images/obama-1080p.jpg"
FACES = "{data}/images/solvay_1927.jpg --size 1920x1080"
LETTER = (
    "{data}/letter-recognition.data --label-column 1 --divide-by 15 --split ordered --test-share 0.2"
    " --cost 16 --gamma 8"
)
MILLION = "random --references 1000000 --dimensions 128"
FINE, COARSE = "--low 30 --high 90", "--low 10 --high 30"

BENCHMARKS = (
    Benchmark(
        "canny-big",
        f"canny {BIG} {FINE} --sweep filter-size=3,5,7",
        (
            Gpu("Canny big, sizes 3 / 5 / 7, resident", RESIDENT, peer="npp-big"),
            Gpu("The same, end to end", WHOLE),
            Cpu("Canny big, sizes 3 / 5 / 7"),
        ),
    ),
    Benchmark(
        "canny-bits",
        f"canny {BIG} {FINE} --mask bits --sweep filter-size=3,5,7",
        (Gpu("The same, with a bit-packed mask", WHOLE),),
        "cuda",
    ),
    Benchmark(
        "canny-big-35",
        f"canny {BIG} {COARSE} --filter-size 35",
        (Gpu("Canny big, size 35, resident", RESIDENT), Cpu("Canny big, size 35")),
    ),
    Benchmark(
        "canny-colour",
        f"canny {BIG} {FINE} --filter-size 7 --color channels",
        (Gpu("Canny big, colour, size 7, end to end", WHOLE),),
    ),
    Benchmark(
        "canny-hd",
        f"canny {HD} {FINE} --sweep filter-size=3,5,7",
        (
            Gpu("Canny hd, size 5, resident", RESIDENT, ("5",), "npp-hd"),
            Cpu("Canny hd, sizes 3 / 5 / 7"),
        ),
    ),
    Benchmark(
        "canny-hd-large",
        f"canny {HD} {COARSE} --sweep filter-size=9,19,35",
        (Cpu("Canny hd, sizes 9 / 19 / 35"),),
        "cpu,opencv",
    ),
    *(
        Benchmark(
            f"cascade-{name}",
            f"cascade {FACES} --cascade {file}",
            (Gpu(f"{title}, faces, end to end", WHOLE), Cpu(f"{title}, faces")),
        )
        for name, title, file in (
            ("haar", "Haar frontalface_default", "haarcascade_frontalface_default"),
            ("lbp", "LBP frontalface", "lbpcascade_frontalface"),
            ("tree", "Haar frontalface_alt_tree", "haarcascade_frontalface_alt_tree"),
            ("tilted", "Haar eye_tree_eyeglasses", "haarcascade_eye_tree_eyeglasses"),
        )
    ),
    *(
        Benchmark(
            f"cascade-{name}-{option}",
            f"cascade {PORTRAIT} --cascade {file} {flags} --sweep {option}=false,true",
            (Gpu(f"{title}, portrait{setting}, without / with `--{option}`", WHOLE),),
            "cpu,cuda",
        )
        for name, title, file in (
            ("haar", "Haar", "haarcascade_frontalface_default"),
            ("lbp", "LBP", "lbpcascade_frontalface"),
        )
        for option, flags, setting in (
            ("canny-pruning", "--size 3840x2160", " at 3840x2160"),
            ("biggest-object", "", ""),
            ("rough-search", "--biggest-object", ", biggest object"),
        )
    ),
    Benchmark(
        "window",
        f"window {FACES} --features 200 --stride 2",
        (
            Gpu("Sliding window, 200 features, faces, stride 2, end to end", WHOLE),
            Gpu("The same on `opencl`", WHOLE, backend="opencl"),
        ),
        "cpu,cuda,opencl",
    ),
    Benchmark(
        "svm-letter",
        f"svm {LETTER}",
        (Gpu("SVM predict, letter, end to end", WHOLE), Cpu("SVM predict, letter")),
        "cpu,libsvm,cuda",
    ),
    Benchmark(
        "svm-letter-thread",
        f"svm {LETTER} --threads 1 --queries 1000",
        (Cpu("The same for 1,000 queries on one thread"),),
        "cpu,libsvm",
    ),
    Benchmark(
        "svm-wide",
        "svm random --model-from random --references 20000 --dimensions 784 --classes 10 --queries 10000",
        (Gpu("SVM predict, 20,000 x 784, 10,000 queries, resident", RESIDENT, peer="svm-predict"),),
        "cpu,cuda",
    ),
    Benchmark(
        "svm-train",
        f"svm-train {LETTER}",
        (Gpu("SVM train, letter", WHOLE), Cpu("SVM train, letter")),
        "cpu,libsvm,cuda",
    ),
    Benchmark(
        "knn-batch",
        f"knn {MILLION} --queries 10000 --sweep k=16,1",
        (
            Gpu("k-NN 1M x 128, 10,000 queries, k 16, resident", RESIDENT, ("16",), "knn-batch"),
            Gpu("The same, k 1", RESIDENT, ("1",), "knn-nearest"),
        ),
        "cpu,cuda",
    ),
    Benchmark(
        "knn-single",
        f"knn {MILLION} --queries 1 --k 16",
        (Gpu("k-NN 1M x 128, one query, k 16, resident", RESIDENT, peer="knn-single"),),
    ),
    Benchmark(
        "knn-wide",
        "knn random --references 256 --dimensions 8192 --queries 1 --k 16 --sweep path=single,batch",
        (Gpu("k-NN 256 x 8,192, one query, single / batch path, end to end", WHOLE),),
    ),
    Benchmark(
        "knn-cpu",
        "knn random --references 16384 --dimensions 128 --queries 4096 --k 16",
        (Cpu("k-NN 16,384 x 128, 4,096 queries, k 16"),),
        "cpu,opencv",
    ),
    Benchmark(
        "integral",
        f"integral {BIG} --sweep bits=32,64",
        (Gpu("Integral image big, 32 / 64 bits, resident", RESIDENT),),
    ),
    Benchmark(
        "sum",
        "reduce --count 268435456 --sweep method=cub,tree",
        (
            Gpu("Sum of 2^28 floats, resident", RESIDENT, ("cub",), "sum"),
            Gpu("The same by the plain tree", RESIDENT, values=("tree",)),
        ),
        "cpu,cuda",
    ),
)


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def time_npp(data: Path, scratch: Path) -> dict[str, str]:
    if not shutil.which("nvcc") or not find_spec("cv2"):
        return {}
    import cv2

    timer = str(scratch / "npp_canny")
    output_of(["nvcc", "-O2", "-o", timer, str(ROOT / "tests/peers/npp_canny.cu"), "-lnppif", "-lnppc"])
    gray = cv2.cvtColor(cv2.imread(str(data / "images/landscape_12mp.jpg")), cv2.COLOR_BGR2GRAY)
    times = {}
    for name, size, wanted in (("npp-big", (5184, 3456), slice(3)), ("npp-hd", (1920, 1080), slice(1, 2))):
        picture = str(scratch / f"{name}.pgm")
        cv2.imwrite(picture, cv2.resize(gray, size, interpolation=cv2.INTER_LINEAR_EXACT))
        found = re.findall(r"([\d.]+) ms", output_of([timer, picture]))[wanted]
        times[name] = "NPP " + listed([float(text) for text in found])
    return times


def time_torch(names: set[str]) -> dict[str, str]:
    if not names or not find_spec("torch"):
        return {}
    lines = output_of([sys.executable, str(ROOT / "tests/peers/torch_peers.py"), *sorted(names)])
    found = re.findall(r"^(\S+) +([\d.]+) ms", lines, re.MULTILINE)
    return {name: "PyTorch " + listed([float(text)]) for name, text in found}


def listed(numbers: list[float], unit: str = "") -> str:
    return " / ".join(format(number, ",.0f" if number >= 100 else ".3g") + unit for number in numbers)


def medians(points: list[Point], backends: set[str], span: str, values: tuple[str, ...]) -> list[float]:
    """One for each chosen setting; none unless all of them were measured and agree."""
    chosen = [
        point
        for point in points
        if point["backend"] in backends and (not values or str(*point["axes"].values()) in values)
    ]
    return [point[span]["median"] for point in chosen] if all(p.get("agrees") for p in chosen) else []


def cells_of(row: Gpu | Cpu, points: list[Point], peers: dict[str, str]) -> list[str]:
    own = medians(points, {"cpu"}, WHOLE, row.values)
    library = medians(points, {"opencv", "libsvm"}, WHOLE, row.values)
    if isinstance(row, Cpu):
        factors = [theirs / ours for theirs, ours in zip(library, own, strict=False)]
        return [row.title, listed(own), listed(library), listed(factors, TIMES) or MISSING]
    times = medians(points, {row.backend}, row.span, row.values)
    return [row.title, listed(times) or MISSING, peers.get(row.peer, ""), listed(own)]


def table(header: str, rows: list[list[str]]) -> Iterator[str]:
    titles = header.split(",")
    for cells in (titles, ["---"] * len(titles), *rows):
        yield "| " + " | ".join(cells) + " |"


def measure(benchmark: Benchmark, program: Path, data: Path, folder: Path) -> list[Point]:
    file = folder / f"{benchmark.name}.json"
    file.unlink(missing_ok=True)
    words = [word.format(data=data) for word in shlex.split(benchmark.arguments)]
    method = ["--backends", benchmark.backends, "--quick", "--samples", "15", "--time-cap", "5"]
    command = [str(program), "bench", *words, *method, "-o", str(file)]
    print(shlex.join(command), file=sys.stderr, flush=True)
    subprocess.run(command, stdout=sys.stderr, check=False)
    return list(json.loads(file.read_text())["points"]) if file.exists() else []


def main() -> int:
    parser = argparse.ArgumentParser(description="Measures the kernels for docs/performance.md.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="such as canny or knn")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/framerace")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to keep the result files")
    options = parser.parse_args()
    chosen = [each for each in BENCHMARKS if any(word in each.name for word in options.only)]
    wanted = {row.peer for each in chosen for row in each.rows if isinstance(row, Gpu) and row.peer}

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        runs = [(each, measure(each, options.program, options.data, folder)) for each in chosen]
        peers = time_torch({name for name in wanted if not name.startswith("npp")})
        if any(name.startswith("npp") for name in wanted):
            peers |= time_npp(options.data, Path(scratch))

    rows = [(row, cells_of(row, points, peers)) for each, points in runs for row in each.rows]
    gpu_rows = [cells for row, cells in rows if isinstance(row, Gpu)]
    cpu_rows = [cells for row, cells in rows if isinstance(row, Cpu)]
    print(*table("Work,GPU,GPU peer,`cpu`", gpu_rows), "", sep="\n")
    print(*table("Work,`cpu`,Peer,Speedup", cpu_rows), sep="\n")
    return int(any(MISSING in cells for _, cells in rows))


if __name__ == "__main__":
    sys.exit(main())
