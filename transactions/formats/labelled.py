"""Reading labelled tables for training and evaluation. Rows keep the file's order, and signs are never guessed."""

import polars as pl

from core.text import fold_words
from transactions.formats.amounts import unreadable_amount
from transactions.formats.dates import unreadable_date
from transactions.formats.finalise import standard_rows
from transactions.formats.reading import DateOrder, Options, ReadError
from transactions.formats.tables import read_any_grid, without_total
from transactions.formats.tabular.cells import Cells, FileConventions, read_cells
from transactions.formats.tabular.columns import choose_columns
from transactions.formats.tabular.grid import is_empty_line
from transactions.formats.tabular.signs import signed_by_columns
from transactions.formats.tabular.table import Table, find_table


def read_labelled(data: bytes, *, date_order: DateOrder | None = None, usual_order: DateOrder = "dmy") -> pl.DataFrame:
    """The columns of `Reading.rows`. `customer` is "" where the file has none; other absent columns are null.

    Predictions are matched to these rows by position, so only empty lines and a total are left out.
    """
    options = Options(date_order, usual_order)
    table = without_total(find_table(read_any_grid(data)))
    mapping, doubts = choose_columns(table)
    if doubts and "amount" not in map(fold_words, table.headers):
        raise ReadError("The headings leave the amounts in doubt. Put them in one column called amount.")
    cells = read_cells(table, mapping, options, FileConventions(), rounded=True)
    rows = _without_empty_lines(cells, table, mapping)
    if (signed := signed_by_columns(rows, FileConventions())) is not None:
        rows = signed
    return standard_rows(rows, options).with_columns(pl.col("customer").fill_null(""))


def _without_empty_lines(cells: Cells, table: Table, mapping: dict[str, int]) -> pl.DataFrame:
    no_amount = pl.all_horizontal(pl.col(cells.money).is_null())
    unreadable = pl.any_horizontal(f"{name}_unreadable" for name in cells.money)
    faulty = cells.frame.select(pl.col("date").is_null() | no_amount | unreadable).to_series()
    if not faulty.any():
        return cells.frame
    for line, *texts in table.body.filter(faulty).filter(~is_empty_line()).head(1).iter_rows():
        if cells.frame.filter(line=line)["date"][0] is None:
            raise unreadable_date(texts[mapping["date"]], cells.dates.order, line)
        raise unreadable_amount(
            next(filter(None, (texts[mapping[name]] for name in cells.money)), None), cells.mark, line
        )
    return cells.frame.filter(~faulty)
