#!/usr/bin/env python3
"""Runs one benchmark in pairs, and reports how well its intervals and `compare` hold from run to run.

    tools/measure_repeats.py --folder /tmp/pairs -- canny --sweep size=320x240,640x480,1280x720

Files that the folder already holds are not measured again.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

SLOWDOWN = 1.25


def measured_points(results: dict[str, Any]) -> list[dict[str, Any]]:
    return [point for point in results["points"] if "end_to_end_ms" in point]


def raises_alarm(program: str, before: Path, after: Path) -> bool:
    status = subprocess.run([program, "compare", before, after], capture_output=True, check=False).returncode
    if status not in (0, 1):
        raise SystemExit(f"compare failed on {before} and {after}")
    return status == 1


def slowed(path: Path, pair: int, everywhere: bool) -> Path:
    """Writes a copy in which one point, or all of its back end, takes longer."""
    results = json.loads(path.read_text())
    points = measured_points(results)
    chosen = points[pair % len(points)]
    for point in points:
        if point is chosen or (everywhere and point["backend"] == chosen["backend"]):
            times = point["end_to_end_ms"]
            times["samples"] = [SLOWDOWN * sample for sample in times["samples"]]
    copy = path.with_name("slowed.json")
    copy.write_text(json.dumps(results))
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--program", default="build/bin/framerace")
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("bench", nargs="+", help="the arguments of `framerace bench`")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    overlaps: list[bool] = []
    alarms = found_in_backend = found_at_point = busy = 0
    for pair in range(options.pairs):
        before, after = (options.folder / f"{pair:02}{side}.json" for side in "ab")
        for path in (before, after):
            if not path.exists():
                command = [options.program, "bench", *options.bench, "-o", path]
                subprocess.run(command, capture_output=True, check=True)
        runs = [json.loads(path.read_text()) for path in (before, after)]
        busy += sum(run.get("busy", False) for run in runs)
        for old, new in zip(*map(measured_points, runs), strict=True):
            first, second = old["end_to_end_ms"], new["end_to_end_ms"]
            if first["low"] is not None and second["low"] is not None:
                overlaps.append(first["low"] <= second["high"] and second["low"] <= first["high"])
        alarms += raises_alarm(options.program, before, after)
        found_in_backend += raises_alarm(options.program, before, slowed(after, pair, everywhere=True))
        found_at_point += raises_alarm(options.program, before, slowed(after, pair, everywhere=False))

    print(f"{options.pairs} pairs, with {busy} busy runs")
    print(f"intervals overlap at {sum(overlaps)} of {len(overlaps)} points")
    print(f"false alarms: {alarms}")
    print(f"planted slow-downs found: {found_in_backend} in one back end, {found_at_point} at one point")


if __name__ == "__main__":
    main()
