"""Where the stock cascades are, as in `cv2.data`."""

import os

haarcascades: str = os.path.join(os.path.dirname(__file__), "cascades", "")
"""The folder of the Haar and LBP cascades. It ends with a slash, so that a file's name can be appended."""


def cascades() -> list[str]:
    """The names of the stock cascades, which `CascadeClassifier` takes in place of a path."""
    return sorted(name.removesuffix(".xml") for name in os.listdir(haarcascades))
