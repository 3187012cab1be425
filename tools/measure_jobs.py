"""Times whole jobs of `framerace run` from outside the process, beside a threaded OpenCV script.

    python3 tools/measure_jobs.py DATA [--film FILE] [--only WORD...] [--program PATH] [--runs N] [--photos N]

DATA holds images/landscape_12mp.jpg and images/solvay_1927.jpg. The film is made with ffmpeg unless FILE
exists, and is kept there; `--only none --film FILE` makes it for a machine that has no ffmpeg. The script
needs Python's OpenCV. Exits with 1 if a job fails or gives a wrong answer.
"""

import argparse
import itertools
import json
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure_kernels import MISSING, ROOT, TIMES, listed, output_of, table

FILM_FRAMES = 3000
CHECKED_FRAMES = 30
Row = list[str]


@dataclass(frozen=True)
class Run:
    seconds: float
    lines: list[str]  # Empty if the command failed.

    def values(self, key: str) -> list[Any]:
        return [json.loads(line)[key] for line in self.lines]

    def rate(self) -> float:
        return len(self.lines) / self.seconds


def timed(command: list[str]) -> Run:
    start = time.perf_counter()
    process = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    seconds = time.perf_counter() - start
    print(f"{seconds:.2f} s: {shlex.join(command)}", file=sys.stderr, flush=True)
    return Run(seconds, process.stdout.splitlines() if process.returncode == 0 else [])


def outcome(run: Run, right: bool) -> str:
    if not run.lines:
        return MISSING
    return "right" if right else "WRONG"


def rate_row(title: str, run: Run, right: bool) -> Row:
    return [title, listed([run.rate()], " frames/s"), "", outcome(run, right)]


def make_film(data: Path, film: Path, scratch: Path) -> None:
    """A pan over the faces in 1080p H.264 at 5 Mbit/s. It repeats, so it is quick to make and to pack."""
    frames = 150
    ffmpeg = ["ffmpeg", "-v", "error", "-y"]
    still, pan = str(scratch / "still.ppm"), str(scratch / "pan.mp4")
    output_of([*ffmpeg, "-i", str(data / "images/solvay_1927.jpg"), "-vf", "scale=2220:1230", still])
    motion = f"format=yuv420p,loop={frames - 1}:1,crop=1920:1080:2*n:n,noise=c0s=5:c0f=t"
    encoding = ["-c:v", "libx264", "-preset", "veryfast", "-b:v", "5M", "-g", "75"]
    output_of([*ffmpeg, "-framerate", "30", "-i", still, "-vf", motion, *encoding, pan])
    output_of([*ffmpeg, "-stream_loop", str(FILM_FRAMES // frames - 1), "-i", pan, "-c", "copy", str(film)])


def same_pictures(first: Path, second: Path) -> bool:
    import cv2

    ours, theirs = (cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in (first, second))
    return ours is not None and theirs is not None and bool(cv2.norm(ours, theirs) == 0)


class Jobs:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.photo: Path = options.data / "images/landscape_12mp.jpg"
        self.film: Path = options.film or scratch / "film.mp4"
        self.photos = scratch / "photos"
        self.photos.mkdir()
        for number in range(options.photos):
            shutil.copyfile(self.photo, self.photos / f"{number}.jpg")

    def command(self, algorithm: str, source: Path, *flags: str) -> list[str]:
        return [str(self.options.program), "run", algorithm, str(source), "--json", *flags]

    def fastest(self, command: list[str]) -> Run:
        return max((timed(command) for _ in range(self.options.runs)), key=Run.rate)

    def beside_script(self, title: str, writing: bool) -> Iterator[Row]:
        theirs = self.scratch / "script"
        theirs.mkdir(exist_ok=True)
        words = [sys.executable, str(ROOT / "tests/peers/opencv_script.py"), str(self.photos)]
        script = self.fastest([*words, str(theirs)] if writing else words)
        for backend in ("cpu", "cuda"):
            ours = self.scratch / backend
            output = ["-o", f"{ours}/"] if writing else []
            run = self.fastest(self.command("canny", self.photos, "--backend", backend, *output))
            right = run.values("edge_pixels") == [int(line) for line in script.lines]
            right = right and (not writing or same_pictures(ours / "0.png", theirs / "0.png"))
            factor = script.seconds / run.seconds if run.lines else 0
            yield [
                f"{title}, `{backend}`",
                f"{listed([run.rate()], ' frames/s')}, {listed([factor], TIMES)}",
                listed([script.rate()], " frames/s"),
                outcome(run if script.lines else script, right),
            ]

    def on_photos(self) -> Iterator[Row]:
        return self.beside_script("Canny on photos", writing=False)

    def writing_masks(self) -> Iterator[Row]:
        return self.beside_script("The same, writing PNG masks", writing=True)

    def decoding_on_gpu(self) -> Iterator[Row]:
        exact = timed(self.command("canny", self.photo, "--backend", "cpu")).values("edge_pixels")
        run = self.fastest(self.command("canny", self.photos, "--backend", "cuda", "--decode", "gpu"))
        close = [count for count in run.values("edge_pixels") if abs(count - exact[0]) < 0.01 * exact[0]]
        yield rate_row("The same with `--decode gpu`", run, len(close) == self.options.photos)

    def on_film(self) -> Iterator[Row]:
        if not self.film.exists():
            make_film(self.options.data, self.film, self.scratch)
        for title, algorithm, key in (
            ("Haar on film", "cascade", "boxes"),
            ("Canny on film", "canny", "edge_pixels"),
        ):
            run = self.fastest(self.command(algorithm, self.film))
            on_cpu = ["--backend", "cpu", "--frames", str(CHECKED_FRAMES)]
            expected = timed(self.command(algorithm, self.film, *on_cpu)).values(key)
            right = len(run.lines) >= FILM_FRAMES and run.values(key)[:CHECKED_FRAMES] == expected
            yield rate_row(title, run, right)

    def on_one_photo(self) -> Iterator[Row]:
        backends = ("auto", "cpu", "cuda")
        commands = [self.command("canny", self.photo, "--backend", backend) for backend in backends]
        # A process is slowed by the clean-up after the one before it, so the rounds take every order.
        orders = list(itertools.permutations(range(len(commands)))) * 2
        unsorted = [{at: timed(commands[at]) for at in order} for order in orders]
        rounds = [[runs[at] for at in sorted(runs)] for runs in unsorted]
        auto, *named = (statistics.median(run.seconds for run in runs) for runs in zip(*rounds, strict=True))
        factor = auto / min(named)
        right = len({tuple(run.values("edge_pixels")) for run in rounds[0]}) == 1
        yield [
            "One photo, `auto` over the faster of `cpu` and `cuda`",
            f"{listed([auto], ' s')}, {listed([factor], TIMES)}",
            listed(named, " s"),
            outcome(min(rounds[0], key=Run.rate), right),
        ]


def main() -> int:
    parts: dict[str, Callable[[Jobs], Iterator[Row]]] = {
        "photos": Jobs.on_photos,
        "masks": Jobs.writing_masks,
        "decode": Jobs.decoding_on_gpu,
        "film": Jobs.on_film,
        "one": Jobs.on_one_photo,
    }
    parser = argparse.ArgumentParser(description="Times whole jobs from outside the process.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--film", type=Path, metavar="FILE", help="made if it does not exist")
    parser.add_argument("--only", nargs="+", choices=[*parts, "none"], default=list(parts))
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/framerace")
    parser.add_argument("--runs", type=int, default=2, help="of each job; the fastest counts")
    parser.add_argument("--photos", type=int, default=200, help="copies of the photo in the folder")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        if options.film and not options.film.exists():
            make_film(options.data, options.film, Path(scratch))
        jobs = Jobs(options, Path(scratch))
        rows = [row for name, part in parts.items() if name in options.only for row in part(jobs)]
    print(*table("Work,Framerace,Beside it,Answer", rows), sep="\n")
    return int(any(row[-1].isupper() for row in rows))


if __name__ == "__main__":
    sys.exit(main())
