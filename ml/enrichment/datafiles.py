"""The vocabulary files that ship with the package."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def read_data(name: str, *, package: str = "ml.enrichment") -> dict[str, Any]:
    """Return the parsed `data/NAME.toml` of a package. Callers share the result, and must not change it."""
    return tomllib.loads(files(package).joinpath("data", f"{name}.toml").read_text(encoding="utf-8"))
