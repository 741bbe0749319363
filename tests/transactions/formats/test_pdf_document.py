"""Passwords, limits, holders, and where each row is on its page."""

import io
import json
import sys
import zlib

import numpy as np
import pytest
from click.testing import CliRunner
from reportlab.pdfgen.canvas import Canvas

from casemanager.commands.read import command
from tests.transactions.formats.pdfs import EVERYDAY, pdf
from tests.transactions.formats.statements import amounts
from transactions.formats import limits
from transactions.formats.page_images import render_page
from transactions.formats.pdf.capped_process import CapExceededError, call_capped
from transactions.formats.pdf.document import unlocked_copy
from transactions.formats.readers import read
from transactions.formats.reading import PasswordNeeded, ReadError

AMOUNTS = ["-4.50", "1200.00", "-1300.00"]
LOCKED = pdf(f"Account name: Kelp Pty Ltd{EVERYDAY}", encrypt="2830")


@pytest.mark.parametrize(
    ("passwords", "cause"), [([], "needs its password"), (["1", "é"], "no password that was given")]
)
def test_a_locked_pdf_asks_for_its_password(passwords, cause):
    with pytest.raises(PasswordNeeded, match=cause):
        read(LOCKED, passwords=passwords)


def test_the_read_command_tries_each_password_and_prints_the_holders(tmp_path):
    (tmp_path / "locked.pdf").write_bytes(LOCKED)

    done = CliRunner().invoke(command, [str(tmp_path / "locked.pdf"), "--password", "1", "--password", "2830"])

    line = json.loads(done.output)
    assert (line["holders"], len(line["transactions"])) == (["Kelp Pty Ltd"], 3)


def test_an_unlocked_copy_needs_no_password():
    assert amounts(read(unlocked_copy(LOCKED, ["2830"]))) == AMOUNTS


def nested_forms():
    file = io.BytesIO()
    canvas = Canvas(file)
    for depth in range(12):
        canvas.beginForm(f"f{depth}")
        for _ in range(10):
            canvas.doForm(f"f{depth - 1}") if depth else canvas.drawString(9, 9, "x")
        canvas.endForm()
    canvas.doForm("f11")
    canvas.save()
    return file.getvalue()


def packed_twice():
    stream = zlib.compress(zlib.compress(b"0 0 m 1 1 l S\n" * 2**23, 1))
    return (
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>>endobj\n"
        + b"4 0 obj<</Filter[/FlateDecode/FlateDecode]/Length %d>>stream\n%s\nendstream endobj\n"
        % (len(stream), stream)
        + b"trailer<</Root 1 0 R>>"
    )


@pytest.mark.parametrize("make", [nested_forms, packed_twice])
@pytest.mark.slow
def test_a_pdf_that_draws_without_end_is_refused_and_the_next_is_read(make):
    with pytest.raises(ReadError, match="limit of time or memory"):
        read(make())

    assert amounts(read(pdf(EVERYDAY))) == AMOUNTS


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps memory.")
def test_a_call_cannot_take_500_mb_unless_it_asks_as_drawing_a_page_does():
    asking = "from transactions.formats.pdf.capped_process import allow_all_memory; allow_all_memory()"
    taking = f"bytes({470 * limits.MB})"  # Its pages are never touched, so this costs no time.

    call_capped(exec, f"{asking}; {taking}", {})
    with pytest.raises(CapExceededError):
        call_capped(exec, taking, {})


def test_too_many_pages_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "PDF_PAGES", 1)

    with pytest.raises(ReadError, match="limit of 1 pages"):
        read(pdf(EVERYDAY))


def sideways(canvas):
    canvas.translate(842, 0)
    canvas.rotate(90)


def shown_sideways(canvas):
    canvas.setPageRotation(90)


@pytest.mark.parametrize("turn", [None, sideways, shown_sideways])
def test_a_row_s_place_is_where_its_page_shows_it(turn):
    with_row, without = (
        pdf(text, before=turn, pagesize=(842, 842))
        for text in (EVERYDAY, EVERYDAY.replace("09 Jan|24 HOUR GYM|1,300.00||$4.50 DR", "|"))
    )
    reading = read(with_row)
    place = reading.source.places[reading.rows["line"][2]]

    one, other = (
        np.array(render_page(data, place.page, longest_side=842).convert("L")) for data in (with_row, without)
    )
    ys, xs = np.nonzero(one != other)
    assert place.page == 2
    assert [edge * 842 for edge in place[1:]] == pytest.approx([xs.min(), ys.min(), xs.max(), ys.max()], abs=4)


@pytest.mark.parametrize(
    ("top", "holders", "address"),
    [
        (
            "Wattle Bank\nGPO Box 9|||Enquiries\nSYDNEY NSW 2001\n|\n|\n"
            "THE DIRECTOR\nKELP PTY LTD|||Page 1\nATF KELP TRUST\n14 DEPOT RD\nDUBBO NSW 2830",
            ["KELP PTY LTD ATF KELP TRUST"],
            "14 DEPOT RD, DUBBO NSW 2830",
        ),
        (
            "MR J TERN & MRS K TERN\nC/- GULL ACCOUNTANTS\nPO BOX 4\nHOBART TAS 7000",
            ["MR J TERN", "MRS K TERN"],
            "PO BOX 4, HOBART TAS 7000",
        ),
        ("Account name\nReef & Sons", ["Reef & Sons"], None),
        ("Account name: Business Saver", [], None),
    ],
    ids=["a company", "a couple", "under a label", "a product"],
)
def test_the_holders_and_their_address_are_read(top, holders, address):
    reading = read(pdf(top + EVERYDAY))

    assert (reading.holders, reading.address) == (holders, address)


def test_a_bsb_that_is_printed_apart_is_part_of_the_account_s_number():
    text = EVERYDAY.replace("Account number: 06 2000 12345678", "BSB|Account number\n062-000|1234 5678")

    assert read(pdf(text)).accounts[0].account == "062-00012345678"
