import os
import platform
import re
import sqlite3
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from django.db import connection

from casemanager.cli import main
from casemanager.platform_check import MAX_PYTHON, MIN_PYTHON, platform_problem

ROOT = Path(__file__).parents[2]


def problem_on(*, python=(3, 11), macos="", machine="arm64", sqlite=(3, 35, 0), uses_sqlite=True):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "version_info", (*python, 0))
        patch.setattr(platform, "system", lambda: "Darwin" if macos else "Linux")
        patch.setattr(platform, "mac_ver", lambda: (macos, ("", "", ""), machine))
        patch.setattr(platform, "machine", lambda: machine)
        patch.setattr(sqlite3, "sqlite_version_info", sqlite)
        return platform_problem(uses_sqlite=uses_sqlite)


@pytest.mark.parametrize(
    "given",
    [
        {"machine": "x86_64"},
        {"python": (3, 14)},
        {"macos": "14.0"},
        {"macos": "26.1"},
        {"sqlite": (3, 34, 1), "uses_sqlite": False},
    ],
)
def test_a_supported_platform_passes(given):
    assert problem_on(**given) == ""


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"python": (3, 10)}, "Python 3.11 to 3.14, and this is 3.10"),
        ({"python": (3, 15)}, "Python 3.11 to 3.14, and this is 3.15"),
        ({"macos": "15.1", "machine": "x86_64"}, "needs Apple silicon"),
        ({"macos": "13.7.1"}, "macOS 14 or later, and this is 13.7.1"),
        ({"sqlite": (3, 34, 1)}, "SQLite 3.35 or later, and this Python has 3.34.1"),
    ],
)
def test_an_unsupported_platform_is_named_in_one_sentence(given, cause):
    problem = problem_on(**given)
    assert cause in problem
    assert problem.endswith(".")
    assert ". " not in problem


def test_the_package_declares_the_same_pythons():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    assert declared == f">=3.{MIN_PYTHON[1]},<3.{MAX_PYTHON[1] + 1}"


@pytest.mark.parametrize(("database_url", "refused"), [("", True), ("postgres://localhost/cases", False)])
def test_the_makefile_checks_before_it_installs_anything(tmp_path, database_url, refused):
    first_step = re.search(r"^\.venv/installed:.*\n\t@?(.*)", (ROOT / "Makefile").read_text(), re.M)[1]
    assert "platform_check" in first_step
    (tmp_path / "sqlite3.py").write_text("sqlite_version_info = (3, 34, 1)")
    command = first_step.replace("$(PYTHON)", f"'{sys.executable}' -S")  # -S hides the installed packages.
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "DATABASE_URL": database_url}
    done = subprocess.run(command, shell=True, cwd=ROOT, env=environment, capture_output=True, text=True)
    expected = (1, [problem_on(sqlite=(3, 34, 1))]) if refused else (0, [])
    assert (done.returncode, done.stderr.splitlines()) == expected


def test_setup_refuses_an_old_sqlite_only_if_it_is_the_database(installed, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    result = CliRunner().invoke(main, ["setup"])
    if connection.vendor == "sqlite":
        assert (result.exit_code, result.output) == (1, f"Error: {problem_on(sqlite=(3, 34, 1))}\n")
    else:
        assert result.exit_code == 0
