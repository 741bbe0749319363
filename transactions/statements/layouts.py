"""Reading a statement's file with the answers that people have given: for this file, or for one of its layout."""

from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from django.conf import settings

from transactions.formats.parts import read_in_parts
from transactions.formats.reading import ColumnsInDoubt, Layout, Reading
from transactions.statements.models import RememberedLayout


def readings(file: IO[bytes], options: dict[str, Any]) -> Iterator[Reading]:
    """The file in parts of whole customers. `options` are a statement's."""
    choices: dict[str, Any] = {
        "date_order": options.get("date_order"),
        "mapping": options.get("mapping"),
        "usual_order": settings.DATE_ORDER,
        "currency": settings.CURRENCY,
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
        if not remembered or not (first.in_doubt or remembered.mapping):
            yield from chain([first], parts)
            return
    file.seek(0)
    answers: dict[str, Any] = {
        "mapping": remembered.mapping,
        "usual_order": remembered.date_order or settings.DATE_ORDER,
    }
    for reading in read_in_parts(file, **choices | answers):
        reading.in_doubt = False
        yield reading


def remember(layout: Layout, options: dict[str, Any]) -> None:
    """An earlier answer stands until it is given anew, since the preview that the person saw was drawn with it."""
    answers = {name: options[name] for name in ("mapping", "date_order") if options.get(name)}
    RememberedLayout.objects.update_or_create(signature=layout.signature, defaults=answers)


def _remembered(layout: Layout | None) -> RememberedLayout | None:
    return RememberedLayout.objects.filter(signature=layout.signature).first() if layout else None
