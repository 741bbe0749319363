"""Reads settings from environment variables. It does not import Django, so every command can use it."""

import os
import re
from typing import Any, Literal
from zoneinfo import ZoneInfo

import click

from core.errors import InputError

POSITIVE_INT = click.IntRange(min=1)


def env_var(name: str, default: Any = "", kind: "click.ParamType[Any]" = click.STRING) -> Any:
    """Read and convert a variable. A blank value counts as unset, and a `default` of None makes it required."""
    if not (given := os.environ.get(name, "").strip()):
        if default is None:
            raise InputError(f"{name} must be set.")
        return default
    try:
        return kind.convert(given, None, None)
    except click.BadParameter as error:
        raise InputError(f"{name}: {error.message}") from None


def one_of(*choices: str) -> "click.ParamType[Any]":
    return click.Choice(choices, case_sensitive=False)


def default_currency() -> str:
    if not re.fullmatch("[A-Z]{3}", code := str(env_var("CASEMANAGER_CURRENCY", "AUD")).upper()):
        raise InputError("CASEMANAGER_CURRENCY must be a three-letter code, such as NZD.")
    return code


def default_time_zone() -> str:
    try:
        return ZoneInfo(env_var("CASEMANAGER_TIME_ZONE", "Australia/Sydney")).key
    except (KeyError, ValueError, OSError):
        raise InputError("CASEMANAGER_TIME_ZONE must name a zone, such as Pacific/Auckland.") from None


def default_date_order() -> Literal["dmy", "mdy"]:
    return "mdy" if env_var("CASEMANAGER_DATE_ORDER", "dmy", one_of("dmy", "mdy")) == "mdy" else "dmy"
