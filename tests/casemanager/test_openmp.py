import os
import sys
from pathlib import Path
from unittest import mock

from casemanager.openmp import share_torch_openmp


def test_on_macos_the_program_restarts_once_with_torchs_libraries_first(monkeypatch):
    with mock.patch("os.execve") as restart, mock.patch.object(sys, "platform", "darwin"):
        monkeypatch.setattr(os, "environ", {"DYLD_LIBRARY_PATH": "/opt/lib"})
        share_torch_openmp()
        _, arguments, environment = restart.call_args.args
        monkeypatch.setattr(os, "environ", environment)
        share_torch_openmp()

    first, second = environment["DYLD_LIBRARY_PATH"].split(":")
    assert (restart.call_count, second, arguments[1:]) == (1, "/opt/lib", sys.orig_argv[1:])
    assert list(Path(first).glob("libtorch_cpu.*"))
