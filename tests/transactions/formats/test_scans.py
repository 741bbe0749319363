"""Scans and photos go through the real networks, so these pages are short."""

import io

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from tests.transactions.formats.pdfs import EVERYDAY, pdf
from tests.transactions.formats.scanned import photograph, saved, scan
from tests.transactions.formats.statements import amounts, dated_amounts
from transactions.formats import limits
from transactions.formats.page_images import render_page
from transactions.formats.readers import read
from transactions.formats.reading import NoStatementFound, ReadError
from transactions.formats.scans import scanned_page

ROWS = ["2025-12-30 -4.50", "2026-01-02 1200.00", "2026-01-09 -1300.00"]
ONE_PAGE = "Account name: Kelp Pty Ltd" + EVERYDAY.split("    Page 1")[0] + EVERYDAY.split("$1,295.50 CR\n")[-1]


def test_a_scanned_page_among_pages_of_text_is_read_with_progress():
    mixed, file, steps = pypdfium2.PdfDocument(pdf(EVERYDAY)), io.BytesIO(), []
    mixed.del_page(1)
    mixed.import_pages(pypdfium2.PdfDocument(saved(scan(pdf(EVERYDAY))[1:], "PDF", resolution=200)))
    mixed.save(file)

    reading = read(file.getvalue(), progress=lambda *step: steps.append(step))

    assert (dated_amounts(reading), reading.in_doubt, reading.source.scanned_pages) == (ROWS, False, [2])
    assert steps == [(0, 1), (1, 1)]


@pytest.mark.slow
@pytest.mark.parametrize(("turn", "kind"), [(90, "JPEG"), (180, "WEBP")])
def test_a_turned_photo_is_read_and_its_rows_are_marked_where_they_show(turn, kind):
    def photo(text):
        return saved([photograph(pdf(text))[0].rotate(turn, expand=True)], kind)

    data = photo(ONE_PAGE)
    reading = read(data)

    assert (dated_amounts(reading), reading.holders, reading.warnings) == (ROWS, ["Kelp Pty Ltd"], [])
    without = photo(ONE_PAGE.replace("02 Jan|Direct Credit ACME||1,200.00|$1,295.50 CR", "|"))
    one, other = (np.array(render_page(file, 1).convert("L"), dtype=int) for file in (data, without))
    ys, xs = np.nonzero(abs(one - other) > 35)
    ink = np.array([xs.min(), ys.min(), xs.max(), ys.max()]) / np.tile(one.shape[::-1], 2)
    assert reading.source.places[reading.rows["line"][1]][1:] == pytest.approx(ink, abs=0.012)


@pytest.mark.slow
def test_a_forged_fax_is_not_mended_to_tie():
    (page,) = scan(pdf(ONE_PAGE.replace("1,200.00", "7,200.00")))

    reading = read(saved([page.resize((page.width, page.height // 2))], "TIFF", dpi=(204, 98)))

    assert (amounts(reading)[1], reading.reconciled, reading.in_doubt) == ("7200.00", False, True)


@pytest.mark.slow
def test_a_figure_that_breaks_the_balance_is_read_again(monkeypatch):
    """No picture is misread the same way on every processor, so the first look at one figure is spoilt here."""
    read_line, spoilt = scanned_page.read_line, []

    def misread_once(image):
        characters = read_line(image)
        if "".join(character.text for character in characters).strip() == "1,300.00" and not spoilt:
            spoilt.append(image)
            return [c._replace(text="8") if c.text == "3" else c for c in characters]
        return characters

    monkeypatch.setattr(scanned_page, "read_line", misread_once)
    monkeypatch.setattr(scanned_page, "_is_upside_down", lambda *_: False)

    assert (dated_amounts(read(saved(scan(pdf(ONE_PAGE)), "PNG"))), len(spoilt)) == (ROWS, 1)


def test_a_picture_with_no_text_is_no_statement():
    with pytest.raises(NoStatementFound):
        read(saved([Image.new("RGBA", (300, 40))], "PNG"))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: saved([Image.new("1", (9000, 9000))], "PNG"), "65,000,000 pixels"),
        (lambda: saved([Image.new("1", (9, 9))] * (limits.SCANNED_PAGES + 1), "TIFF"), "100 scanned pages"),
        (lambda: saved([Image.new("L", (9, 9))] * (limits.SCANNED_PAGES + 1), "PDF"), "100 scanned pages"),
        (lambda: saved([Image.effect_noise((200, 200), 50)], "PNG")[:999], "damaged"),
    ],
    ids=["huge", "a long fax", "a long scan", "cut short"],
)
def test_a_picture_past_a_limit_is_refused(make, cause):
    with pytest.raises(ReadError, match=cause):
        read(make())
