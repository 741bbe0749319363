"""LibreOffice opens every workbook that the crawl finds, and reads in it what was written."""

import re
import shutil
import subprocess
from datetime import date, datetime, timedelta
from zipfile import ZipFile

import pytest
from python_calamine import CalamineWorkbook

from tests.crawls.crawler import name_of


def sheets_of(path):
    workbook = CalamineWorkbook.from_path(path)
    return {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names
    }


def same_cell(written, opened):
    if isinstance(written, datetime):  # OpenDocument keeps fewer digits of a second.
        return abs(written - opened) < timedelta(seconds=1)
    return opened == (pytest.approx(written, rel=1e-12) if isinstance(written, float) else written)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed. `.ci/run` installs it.")
def test_libreoffice_opens_each_workbook_with_its_values_and_no_formula(crawled, tmp_path):
    books = {}
    for client, page in ((client, page) for client, pages in crawled for page in pages):
        for url in (page.resolve(link["href"]) for link in page.html.select("a[href*='export=xlsx']")):
            if (name := name_of(url)) not in books:
                books[name] = tmp_path / f"{len(books)}.xlsx"
                download = client.get(url)
                assert download.status_code == 200, url
                books[name].write_bytes(download.getvalue())
    assert {"ledger:transactions", "ledger:customers", "cases:memo", "explanations:rows"} <= books.keys()

    convert = [
        "soffice",
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        "ods",
    ]
    subprocess.run([*convert, *books.values()], cwd=tmp_path, check=True, timeout=300)
    for name, book in books.items():
        saved = book.with_suffix(".ods")
        with ZipFile(saved) as archive:
            formulas = set(re.findall('table:formula="([^"]*)"', archive.read("content.xml").decode()))
        assert formulas <= {"of:=TRUE()", "of:=FALSE()"}, name  # That is how it stores a plain yes or no.
        written, opened = sheets_of(book), sheets_of(saved)
        assert opened.keys() == written.keys(), name
        for title in written:
            cells = (
                pair for rows in zip(written[title], opened[title], strict=True) for pair in zip(*rows, strict=True)
            )
            assert [pair for pair in cells if not same_cell(*pair)] == [], name

    headings, *rows = sheets_of(books["ledger:transactions"].with_suffix(".ods"))["transactions"]
    columns = [headings.index(name) for name in ("date", "amount", "description")]
    assert [[row[column] for column in columns] for row in rows[:2]] == [
        [date(2026, 6, 2), 1234567.89, "Café 007"],
        [date(2026, 6, 1), -0.1, "=1+1"],
    ]
