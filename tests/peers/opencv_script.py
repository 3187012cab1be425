"""What a user would write to find the edges in a folder of photos: a thread for each core, calling OpenCV.

    python3 tests/peers/opencv_script.py PHOTOS [MASKS]

Prints each photo's count of edge pixels, and writes its mask as a PNG if the folder MASKS is named.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2


def count_edges(photo: Path) -> int:
    picture = cv2.imread(str(photo))
    assert picture is not None
    gray = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    mask = cv2.Canny(cv2.GaussianBlur(gray, (5, 5), 0), 30, 90, L2gradient=True)
    if len(sys.argv) > 2:
        cv2.imwrite(f"{sys.argv[2]}/{photo.stem}.png", mask)
    return int(cv2.countNonZero(mask))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        print(*pool.map(count_edges, sorted(Path(sys.argv[1]).iterdir())), sep="\n")
