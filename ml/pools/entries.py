"""A pool's entries, and the file that carries them."""

import json
import math
from typing import Any

import polars as pl

from core.errors import InputError
from ml.enrichment.vocabulary import Kind

FORMAT = "casemanager-pool-1"
MAX_BYTES, MAX_ENTRIES, MAX_TEXT = 4_000_000, 10_000, 200
DELTA = 1e-6
MIN_EPSILON, DEFAULT_EPSILON = 0.1, 4.0

# An entry names either a counterparty, or a kind of counterparty within an industry.
SUBJECT = ("counterparty", "kind", "industry", "direction")
KEY = (*SUBJECT, "category")
ENTRY_SCHEMA = pl.Schema({**dict.fromkeys(KEY, pl.String()), "weight": pl.Float64()})

Entries = list[dict[str, Any]]


def write_pool(entries: Entries, *, epsilon: float, delta: float) -> bytes:
    pool = {"format": FORMAT, "epsilon": epsilon, "delta": delta, "entries": entries}
    return json.dumps(pool, indent=1, ensure_ascii=False).encode()


def read_pool(data: bytes) -> Entries:
    """Return a file's entries, or raise `InputError` if any part of it is not as `write_pool` writes."""
    if len(data) > MAX_BYTES:
        raise InputError(f"A pool is at most {MAX_BYTES // 1_000_000} MB.")
    try:
        pool = json.loads(data, parse_int=float)
    except (ValueError, RecursionError):
        raise InputError("This is not a whole pool file: it cannot be read as JSON. Ask for it again.") from None
    if not isinstance(pool, dict) or pool.get("format") != FORMAT or not isinstance(pool.get("entries"), list):
        raise InputError("This is not a pool file, or it is from a later release of casemanager.")
    if len(pool["entries"]) > MAX_ENTRIES:
        raise InputError(f"A pool has at most {MAX_ENTRIES:,} entries.")
    for number, entry in enumerate(pool["entries"], start=1):
        if fault := _fault_in(entry):
            raise InputError(f"Entry {number} is damaged: {fault}. Ask for the file again.")
    return [{name: entry[name] for name in ENTRY_SCHEMA} for entry in pool["entries"]]


def subject_in_words(entry: dict[str, Any]) -> str:
    if name := entry["counterparty"]:
        return str(name)
    kind = Kind(entry["kind"]).label.lower() if entry["kind"] else "counterparty"
    return f"Any {kind}" + (f", for customers in {entry['industry']}" if entry["industry"] else "")


def _fault_in(entry: Any) -> str:
    if not isinstance(entry, dict):
        return "it is not an object"
    for name in KEY:
        if not isinstance(text := entry.get(name), str) or len(text) > MAX_TEXT or not text.isprintable():
            return f"its {name} is not a short line of text"
    if entry["direction"] not in ("in", "out"):
        return "its direction is neither in nor out"
    if entry["kind"] not in ("", *Kind):
        return "its kind is unknown"
    if not isinstance(weight := entry.get("weight"), float) or not 0 < weight < math.inf:
        return "its weight is not a number above zero"
    return ""
