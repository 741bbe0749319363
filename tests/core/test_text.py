import polars as pl
import pytest

from core import text

SAMPLES = [" Café\u00a0 NERO_2 ", "O'Hara & Sons\tPty. Ltd.", "ŁÓDŹ №5", "ΟΔΟΣ 東京", ""]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (text.fold, "café nero_2"),
        (text.compact, "cafénero2"),
        (text.strip_accents, " Cafe  NERO_2 "),
        (text.fold_words, "cafe nero 2"),
    ],
)
def test_the_forms_that_stored_keys_depend_on(function, expected):
    assert function(SAMPLES[0]) == expected


@pytest.mark.parametrize(
    ("of_str", "of_column", "samples"),
    [
        (text.fold, text.fold_column, SAMPLES),
        (text.compact, text.compact_column, SAMPLES[:3]),
        (text.strip_accents, text.strip_accents_column, SAMPLES),
        (text.plain, text.plain_column, [*SAMPLES, "Großmann & SØN\u2019S"]),
    ],
)
def test_the_polars_form_agrees_with_the_str_form(of_str, of_column, samples):
    assert pl.select(of_column(pl.lit(pl.Series(samples)))).to_series().to_list() == list(map(of_str, samples))
