"""Gives every library the one OpenMP runtime that torch ships, on macOS.

LightGBM's wheel looks for `libomp.dylib` only where Homebrew and MacPorts put it. Without one it cannot load, and with
one a process that also uses torch has two runtimes, and crashes. The loader tries `DYLD_LIBRARY_PATH` first, but reads
it only as a process starts.
"""

import os
import sys
import sysconfig
from pathlib import Path

# The loader hides its own variables from some programs, so their absence does not show that this has yet to be done.
RESTARTED = "CASEMANAGER_OPENMP_SHARED"


def share_torch_openmp() -> None:
    """Start this process again with torch's libraries first on the loader's path. Its children inherit that."""
    if sys.platform == "darwin" and RESTARTED not in os.environ:
        folders = [str(Path(sysconfig.get_path("platlib"), "torch", "lib")), os.environ.get("DYLD_LIBRARY_PATH")]
        environment = os.environ | {"DYLD_LIBRARY_PATH": os.pathsep.join(filter(None, folders)), RESTARTED: "1"}
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)  # noqa: S606
