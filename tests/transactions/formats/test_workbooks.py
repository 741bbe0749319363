import io
import zipfile
from datetime import datetime

import pytest
import xlsxwriter

from tests.transactions.formats.statements import dated_amounts
from transactions.formats.readers import read
from transactions.formats.reading import ReadError

HEADER = ["Date", "Details", "Amount"]


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "mm/dd/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at + 2, 1, row)
    return file.getvalue()


def ods(rows_xml):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="One">{rows_xml}</table:table>'
        archive.writestr(
            "content.xml",
            f"<office:document-content><office:spreadsheet>{table}</office:spreadsheet></office:document-content>",
        )
    return file.getvalue()


def ods_row(*texts, attributes=""):
    cells = (
        f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>' for text in texts
    )
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def test_typed_cells_need_no_guess_and_keep_their_row_numbers():
    rows = [HEADER, [datetime.fromisoformat("2026-02-01 23:59"), "Tea", 0.1 + 0.2], ["2026-02-03", 7, -1080]]

    reading = read(workbook(Cover=[["Statement"], ["2026-02-28", 5]], Rows=rows))

    assert dated_amounts(reading) == ["2026-02-01 0.30", "2026-02-03 -1080.00"]
    assert (reading.format, reading.rows["line"].to_list(), reading.in_doubt) == ("xlsx", [4, 5], False)


def test_a_number_with_three_decimals_is_not_taken_for_thousands():
    with pytest.raises(ReadError, match=r"Line 4: .*whole cents"):
        read(workbook(Rows=[HEADER, ["2026-02-03", "Tea", 1.125]]))


def test_sheets_of_one_layout_share_a_date_order():
    reading = read(workbook(Jan=[HEADER, ["01/02/2026", "Tea", -1]], Feb=[HEADER, ["02/14/2026", "Tea", -2]]))

    assert dated_amounts(reading) == ["2026-01-02 -1.00", "2026-02-14 -2.00"]
    assert reading.in_doubt


def test_an_open_document_sheet():
    padding = (
        '<table:table-row table:number-rows-repeated="1048000">'
        '<table:table-cell table:number-columns-repeated="1024"/></table:table-row>'
    )

    reading = read(ods(ods_row(*HEADER) + ods_row("14/01/2026", "Tea", "-4,50") + padding))

    assert (reading.format, dated_amounts(reading)) == ("ods", ["2026-01-14 -4.50"])


def test_a_row_repeated_without_end_is_refused():
    with pytest.raises(ReadError, match=r"limit of .* cells"):
        read(ods(ods_row(*HEADER * 10, attributes='table:number-rows-repeated="1000000"')))


def test_one_far_cell_is_refused_before_the_sheet_is_laid_out():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "Date")
        sheet.write("XFD1048576", 1)

    with pytest.raises(ReadError, match=r"limit of .* cells"):
        read(file.getvalue())


@pytest.mark.parametrize(
    "data", [workbook(Rows=[HEADER])[:900], b"\xd0\xcf\x11\xe0" + b"x" * 2000], ids=["xlsx", "xls"]
)
def test_a_damaged_workbook_is_refused(data):
    with pytest.raises(ReadError, match="damaged"):
        read(data)


@pytest.mark.parametrize(
    "cells", [["2026-11-01", "2026-12-01"], ["2026-01-11", "2026-01-12"]], ids=["swapped", "right"]
)
def test_dates_that_a_spreadsheet_read_in_its_own_order_are_put_back(cells):
    days = [*map(datetime.fromisoformat, cells), "13/01/2026"]

    reading = read(workbook(Rows=[HEADER, *([day, "Tea", -1] for day in days)]))

    assert dated_amounts(reading) == ["2026-01-11 -1.00", "2026-01-12 -1.00", "2026-01-13 -1.00"]


@pytest.mark.parametrize(("count", "in_doubt"), [(1, False), (8, True)])
def test_a_sheet_of_rows_without_headings_is_not_passed_over_unasked(count, in_doubt):
    rows = [[f"2026-01-{13 + day}", "KELP", -4.5 - day] for day in range(10)]

    assert read(workbook(January=[HEADER, *rows], More=rows[:count])).in_doubt == in_doubt
