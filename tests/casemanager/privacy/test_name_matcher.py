import pytest

from casemanager.privacy.name_matcher import NameMatcher

NAMES = NameMatcher(["O'Hara & Sons", "O'Hara & Sons Pty Ltd", "Café Ünter", "51824753556", "Al", "2026"])


@pytest.mark.parametrize(
    ("text", "blanked"),
    [
        ("Rang OHARA AND SONS and left word", "Rang [erased] and left word"),
        ("o’hara & sons pty. ltd., twice: O'Hara&Sons", "[erased]., twice: [erased]"),
        ("cafe_unter_march.csv", "[erased]_march.csv"),
        ("ABN 51 824 753 556", "ABN [erased]"),
        ({"rows": [1, "CaféÜnter"]}, {"rows": [1, "[erased]"]}),
    ],
)
def test_a_name_is_found_however_it_is_written(text, blanked):
    assert NAMES.blanked(text) == blanked


@pytest.mark.parametrize("text", ["O'Hara & Sonsie", "Al paid in 2026", "The cafe", ""])
def test_parts_of_names_and_very_short_names_are_left(text):
    assert not NAMES.found_in(text)
