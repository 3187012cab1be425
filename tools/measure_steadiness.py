"""Measures how still a detector's boxes hold on a video, as found and with --track and --merge.

Usage: measure_steadiness.py PROGRAM VIDEO CASCADE...
"""

import json
import statistics
import subprocess
import sys
from itertools import pairwise
from typing import Any

Boxes = list[dict[str, Any]]


def run(command: list[str]) -> list[Boxes]:
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return [json.loads(line)["boxes"] for line in lines]


def overlap(a: dict[str, Any], b: dict[str, Any]) -> float:
    width = min(a["x"] + a["width"], b["x"] + b["width"]) - max(a["x"], b["x"])
    height = min(a["y"] + a["height"], b["y"] + b["height"]) - max(a["y"], b["y"])
    shared = max(width, 0) * max(height, 0)
    return float(shared / (a["width"] * a["height"] + b["width"] * b["height"] - shared))


def height_steps(frames: list[Boxes]) -> list[int]:
    """By how much each box's height differs from that of the box it overlaps most in the frame before."""
    steps = []
    for before, now in pairwise(frames):
        for box in now:
            best, height = max(((overlap(box, old), old["height"]) for old in before), default=(0, 0))
            if best >= 0.3:
                steps.append(abs(box["height"] - height))
    return steps


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    program, video, *cascades = sys.argv[1:]
    command = [program, "run", "cascade", video, "--json", *(f"--cascade={name}" for name in cascades)]
    options = [[], ["--track"]] + ([["--merge"], ["--merge", "--track"]] if len(cascades) > 1 else [])
    print("| Flags | Frames | Count changes | Boxes | Bridged | Numbers | Mean change of height, px |")
    for flags in options:
        frames = run(command + flags)
        boxes = [box for frame in frames for box in frame]
        row = [
            " ".join(flags) or "none",
            len(frames),
            sum(len(before) != len(now) for before, now in pairwise(frames)),
            len(boxes),
            sum(box.get("bridged", False) for box in boxes),
            len({box["id"] for box in boxes if "id" in box}),
            f"{statistics.mean(height_steps(frames) or [0]):.1f}",
        ]
        print("|", " | ".join(map(str, row)), "|")


if __name__ == "__main__":
    main()
