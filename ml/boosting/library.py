"""LightGBM, loaded so that it needs no system package. Import it from here, and never directly.

Its wheel brings no OpenMP runtime, and torch's does. On Linux, loading torch first lets LightGBM share that one. macOS
also needs `casemanager.openmp`.
"""

import torch  # noqa: F401

# isort: split
import lightgbm

__all__ = ["lightgbm"]
