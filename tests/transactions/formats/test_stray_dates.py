from datetime import date, timedelta

import pytest

from tests.factories import statement_file
from transactions.formats.readers import read
from transactions.formats.reading import ReadError

TODAY = date.today()  # noqa: DTZ011
RECENT = [TODAY - timedelta(days=days) for days in range(20)]


def table(*days):
    return statement_file([(day.isoformat(), "-12.50", "Reece") for day in days]).getvalue()


@pytest.mark.parametrize("days_ahead", [300, 36 * 365])
def test_a_table_with_a_year_mistyped_into_the_future_is_refused_with_its_line(days_ahead):
    with pytest.raises(ReadError, match=r"Line 4: .* is in the future"):
        read(table(*RECENT[:2], TODAY + timedelta(days=days_ahead), *RECENT[2:]))


def test_a_file_that_cannot_be_corrected_is_previewed_instead():
    rows = "".join(f"D{day:%Y-%m-%d}\nT-12.50\nPReece\n^\n" for day in [*RECENT, date(2099, 11, 17)])
    reading = read(f"!Type:Bank\n{rows}".encode())
    assert reading.in_doubt
    assert "17 Nov 2099, which is in the future" in reading.warnings[-1]


def test_rows_years_before_the_rest_are_previewed():
    reading = read(table(*RECENT, date(2006, 11, 16), date(2006, 11, 17)))
    assert reading.in_doubt
    assert "2006, which is more than a year from the other rows" in reading.warnings[-1]


@pytest.mark.parametrize(
    "days",
    [[], [*RECENT, TODAY + timedelta(days=30)], [date(2020, 6, 30), date(2022, 6, 30), date(2024, 6, 30)]],
    ids=["no rows", "a scheduled payment", "a quiet account"],
)
def test_ordinary_pauses_are_not_doubted(days):
    assert not read(table(*days)).in_doubt


def test_rows_that_run_steadily_into_the_future_are_previewed():
    reading = read(table(*(TODAY + timedelta(days=25 * step) for step in range(-3, 12))))
    assert reading.in_doubt
    assert "9 rows are dated months into the future" in reading.warnings[-1]
