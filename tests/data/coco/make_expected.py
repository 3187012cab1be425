"""Makes truth.json and expected.json, which hold our scoring to pycocotools.

Run it in this folder after `pip install pycocotools`. The boxes are random, and crowded enough that
detections compete for them. Scores repeat, so that the order of ties counts too.
"""

import json
import random
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

PICTURES = 30
OVERLAPS = [0.3, 0.5, 0.75]
# pycocotools reads no "ignore" key. It ignores a box whose stated area is out of range.
LARGEST_AREA = 1e6


def random_box(rng: random.Random, side: float) -> list[float]:
    corner = [rng.uniform(0, 110), rng.uniform(0, 70)]
    return [round(value, 1) for value in (*corner, side, side * rng.uniform(0.7, 1.4))]


def make_set() -> tuple[dict[str, Any], list[list[Any]]]:
    rng = random.Random(1)
    boxes: list[dict[str, Any]] = []
    found: list[list[Any]] = []
    for picture in range(1, PICTURES + 1):
        near = [random_box(rng, 30) for _ in range(rng.randrange(3))]
        for _ in range(rng.randrange(7)):
            kind = rng.choices(["plain", "ignore", "crowd"], [8, 1, 1])[0]
            box = random_box(rng, 70 if kind == "crowd" else rng.uniform(20, 50))
            boxes.append(
                {
                    "id": len(boxes) + 1,
                    "image_id": picture,
                    "category_id": 1,
                    "bbox": box,
                    "area": 2 * LARGEST_AREA if kind == "ignore" else round(box[2] * box[3]),
                    "iscrowd": int(kind == "crowd"),
                    "ignore": int(kind == "ignore"),
                }
            )
            near += [[value + rng.gauss(0, 3) for value in box] for _ in range(rng.randrange(3))]
        found += [[picture, *map(round, box), round(rng.uniform(-2, 4), 1)] for box in near]
    images = [{"id": number, "file_name": f"{number}.png"} for number in range(1, PICTURES + 1)]
    categories = [{"id": 1, "name": "thing"}]
    return {"info": {}, "images": images, "annotations": boxes, "categories": categories}, found


def evaluate(found: list[list[Any]], overlap: float) -> dict[str, float]:
    truth = COCO("truth.json")
    results = [{"image_id": row[0], "category_id": 1, "bbox": row[1:5], "score": row[5]} for row in found]
    evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
    evaluation.params.iouThrs = np.array([overlap])
    evaluation.params.areaRng = [[0, LARGEST_AREA]]
    evaluation.params.maxDets = [1000]
    evaluation.evaluate()
    evaluation.accumulate()
    counts = {"hits": 0, "misses": 0, "false_alarms": 0, "ignored": 0}
    for picture in (entry for entry in evaluation.evalImgs if entry):
        matched, ignored = picture["dtMatches"][0] > 0, picture["dtIgnore"][0] > 0
        counts["hits"] += int((matched & ~ignored).sum())
        counts["misses"] += int(((picture["gtMatches"][0] == 0) & (picture["gtIgnore"] == 0)).sum())
        counts["false_alarms"] += int((~matched & ~ignored).sum())
        counts["ignored"] += int(ignored.sum())
    return {"overlap": overlap, **counts, "average_precision": float(evaluation.eval["precision"].mean())}


def main() -> None:
    truth, found = make_set()
    Path("truth.json").write_text(json.dumps(truth, separators=(",", ":")) + "\n")
    expected = {
        "pycocotools": version("pycocotools"),
        "scores": [evaluate(found, overlap) for overlap in OVERLAPS],
        "detections": found,
    }
    Path("expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
