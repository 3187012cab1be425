"""Canny, cascade detection, k-NN and SVM on the CPU or an NVIDIA GPU, with OpenCV's and LIBSVM's answers."""

import importlib
from typing import TYPE_CHECKING

try:
    from ._native import UnavailableError, free_buffers
    from ._native import version as __version__
except ImportError as error:
    raise ImportError(
        f"framerace's compiled module cannot be loaded: {error}. It needs the Highway, oneTBB, fmt, pugixml "
        "and zlib libraries of the system that built it. Install framerace from its source on this machine, "
        "or put the libraries into the wheel with `auditwheel repair`."
    ) from error

from . import data
from ._canny import canny
from ._cascade import CascadeClassifier
from ._devices import devices

__all__ = [
    "SVC",
    "CascadeClassifier",
    "KNeighborsClassifier",
    "UnavailableError",
    "__version__",
    "canny",
    "data",
    "devices",
    "free_buffers",
    "load_svm",
    "save_svm",
]

if TYPE_CHECKING:
    from ._knn import KNeighborsClassifier
    from ._svc import SVC
    from ._svm_files import load_svm, save_svm
else:
    # Importing scikit-learn takes about a second, so these are loaded on first use.
    _LAZY = {
        "KNeighborsClassifier": "._knn",
        "SVC": "._svc",
        "load_svm": "._svm_files",
        "save_svm": "._svm_files",
    }

    def __getattr__(name):
        if name not in _LAZY:
            raise AttributeError(f"module 'framerace' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(_LAZY[name], __name__), name)
        return globals()[name]

    def __dir__():
        return __all__
