"""Reading a statement's file with a person's answers, or with the column mapping remembered for its layout."""

from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from django.conf import settings

from transactions.formats.parts import read_in_parts
from transactions.formats.reading import ColumnsInDoubt, Layout, Reading
from transactions.imports.models import RememberedLayout

# Enriching and classifying a part takes about ten times its size in memory.
PART_BYTES = 32 * 2**20


def read_parts(file: IO[bytes], options: dict[str, Any]) -> Iterator[Reading]:
    """Read the file in parts of whole customers. `options` is `Statement.options`."""
    choices: dict[str, Any] = {
        "date_order": options.get("date_order"),
        "mapping": options.get("mapping"),
        "usual_order": settings.DATE_ORDER,
        "currency": settings.CURRENCY,
        "part_bytes": PART_BYTES,
    }
    try:
        file.seek(0)
        parts = read_in_parts(file, **choices)
        first = next(parts)
    except ColumnsInDoubt as doubt:
        if choices["mapping"] or not (remembered := _remembered(doubt.layout)):
            raise
    else:
        remembered = None if choices["mapping"] else _remembered(first.layout)
        if not remembered or (first.layout and first.layout.mapping == remembered and not first.in_doubt):
            yield from chain([first], parts)
            return
    file.seek(0)
    choices["mapping"] = remembered
    yield from read_in_parts(file, **choices)


def remember(layout: Layout) -> None:
    """Save the column mapping. The date order is not saved, since banks in two countries may share a layout."""
    RememberedLayout.objects.update_or_create(signature=layout.signature, defaults={"mapping": layout.mapping})


def _remembered(layout: Layout | None) -> dict[str, int] | None:
    remembered = RememberedLayout.objects.filter(signature=layout.signature if layout else None)
    return remembered.values_list("mapping", flat=True).first()
