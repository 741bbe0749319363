"""Panels: the parts of a page that a higher app supplies. The page names a slot, and each app fills it."""

from collections import defaultdict

_slots: dict[str, dict[str, int]] = defaultdict(dict)


def register_panel(slot: str, url_name: str, *, order: int = 0) -> None:
    """Call this in an app's `urls`. The URL takes the arguments that the page gives to `{% panels %}`."""
    _slots[slot][url_name] = order


def panels_in(slot: str) -> list[str]:
    """The URL names of the panels registered for `slot`, in page order."""
    return sorted(_slots[slot], key=_slots[slot].__getitem__)
