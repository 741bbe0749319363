"""Tables in HTML or Excel 2003 XML, which is what many banks' "Excel" downloads really are."""

from html.parser import HTMLParser

from transactions.formats import limits
from transactions.formats.encoding import decode_markup
from transactions.formats.reading import Options, ReadError, Reading
from transactions.formats.tabular.cells import FileConventions
from transactions.formats.tabular.grid import Record, from_records
from transactions.formats.tabular.statement import read_statement
from transactions.formats.tabular.table import find_table

_CELLS = ("td", "th", "cell")


class _Rows(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[list[str]]] = []
        self.cell: list[str] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        numbers = {name: int(value) for name, value in attrs if value and value.isdecimal() and len(value) < 3}
        if tag in ("tr", "row"):
            self.rows.append([])
        elif tag in _CELLS and self.rows:
            row = self.rows[-1]
            self.cell = []
            row += [[]] * (numbers.get("ss:index", 0) - 1 - len(row))
            row += [self.cell, *[[]] * (numbers.get("colspan", 1) - 1 + numbers.get("ss:mergeacross", 0))]
            limits.at_most(len(row), limits.COLUMNS, "columns")
        elif tag in ("br", "p", "div"):
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in (*_CELLS, "tr", "table"):
            self.cell = None

    def handle_data(self, data: str) -> None:
        if self.cell is not None:
            self.cell.append(data)

    def records(self) -> list[Record]:
        """Numbered by row, as a spreadsheet would show them."""
        return [(at, [" ".join("".join(cell).split()) for cell in row]) for at, row in enumerate(self.rows, start=1)]


def read(data: bytes, options: Options) -> Reading:
    limits.check_document(data, marks=b"<")
    parser = _Rows()
    try:
        parser.feed(decode_markup(data))
    except AssertionError:  # How the parser reports a malformed declaration.
        raise ReadError("The web page is malformed.") from None
    if not parser.rows:
        raise ReadError("The file is a web page with no table. Download the statement again, as CSV or OFX.")
    return read_statement(find_table(from_records(parser.records())), "html", options, FileConventions())
