"""A lender's extract: many customers in one large table."""

import gzip
import io
import random
from datetime import date, timedelta

import polars as pl
import pytest

from transactions.formats.parts import grids_in_parts, read_in_parts
from transactions.formats.readers import read
from transactions.formats.reading import ReadError
from transactions.formats.tables import read_any_grid

LAST = "1;ANZ;01/25/2026;Last;-1,50\n"


def extract(description="Sale", last=LAST):
    """Customers are mixed together, and only the last row shows that the month comes first."""
    rng = random.Random(0)
    rows = (
        f"{rng.randint(1, 30)};ANZ;{date(2026, rng.randint(1, 12), 1) + timedelta(rng.randint(0, 11)):%m/%d/%Y};"
        f"{description.format(at)};{rng.randint(-900, 900)},25\n"
        for at in range(4000)
    )
    return f"Extract\n\nCustomer Id;Bank;Date;Description;Amount\n{''.join(rows)}\n{last}".encode()


@pytest.mark.parametrize("description", ["Café {}", '"Two\nlines; {}"'])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parts_hold_whole_customers_and_add_up_to_the_whole(description, pack):
    data = extract(description)
    whole = read(data)

    parts = list(read_in_parts(io.BytesIO(pack(data)), part_bytes=45_000))

    assert len(parts) > 1
    assert sum(part.rows["customer"].n_unique() for part in parts) == 30
    assert pl.concat(part.rows for part in parts).sort("line").equals(whole.rows.sort("line"))
    assert sorted(skip for part in parts for skip in part.skipped) == whole.skipped
    assert {(part.date_order, part.in_doubt) for part in parts} == {("mdy", False)}


def test_a_large_file_names_the_line_of_a_bad_row():
    data = extract(last="1;ANZ;01/25/2026;Last;-1,5O\n")

    with pytest.raises(ReadError, match="Line 4005"):
        read(data)
    with pytest.raises(ReadError, match="Line 4005"):
        list(read_in_parts(io.BytesIO(data), part_bytes=45_000))


def test_a_small_file_is_one_part():
    assert [len(part.rows) for part in read_in_parts(io.BytesIO(extract()))] == [4001]


def test_a_large_tables_cells_come_in_blocks_that_add_up_to_its_grid():
    data = extract('"Two\nlines; {}"')

    blocks = list(grids_in_parts(io.BytesIO(data), part_bytes=45_000))

    assert len(blocks) > 1
    assert pl.concat(blocks).equals(read_any_grid(data))
