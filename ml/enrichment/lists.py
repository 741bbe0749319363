"""The named counterparties that enrichment recognises. A site's admin edits them."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ml.enrichment.datafiles import read_data
from ml.enrichment.text import normalise_names
from ml.enrichment.vocabulary import Kind

ORDINARY_MARK = "="


class ListedName(NamedTuple):
    """One spelling of a counterparty.

    `same_as` is the counterparty's main name, where this is another spelling of it. An `ordinary` spelling is also
    an everyday word or name, such as "Shift", and is not looked for inside other names.
    """

    name: str
    kind: Kind
    same_as: str = ""
    ordinary: bool = False


@dataclass(frozen=True, eq=False)
class Lists:
    """Entries to match. Their search tables are built once for each instance, so keep it between calls."""

    entries: tuple[ListedName, ...]


def spellings(line: str, *, kind: Kind) -> list[ListedName]:
    """Return the entries of one line of the names file, the main name first."""
    written = line.split("|")
    main = written[0].removeprefix(ORDINARY_MARK)
    return [
        ListedName(name.removeprefix(ORDINARY_MARK), kind, main if position else "", name.startswith(ORDINARY_MARK))
        for position, name in enumerate(written)
    ]


@cache
def default_lists() -> Lists:
    return Lists(
        tuple(
            entry
            for kind, sectors in read_data("names").items()
            for lines in sectors.values()
            for line in lines
            for entry in spellings(line, kind=Kind(kind))
        )
    )


@cache
def main_names() -> dict[str, str]:
    """Return how each counterparty on the default lists writes its name, by its key."""
    names = [entry.name for entry in default_lists().entries if not entry.same_as]
    return dict(zip(normalise_names(names), names, strict=True))
