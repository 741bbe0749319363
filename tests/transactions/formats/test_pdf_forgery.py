"""Forgeries whose balances tie, so that only the way they were made gives them away."""

import io
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12
from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import signers
from reportlab.pdfbase import pdfmetrics, ttfonts

from tests.transactions.formats.drawn_statements import draw
from tests.transactions.formats.pdfs import THREE_COLUMNS, pdf
from tests.transactions.formats.statements import amounts
from transactions.formats.readers import read

STATEMENT = """
    Statement period 1 Mar 2026 to 31 Mar 2026
    Opening balance||100.00
    Date|Details|Amount
    13 Mar|Freight|-40.00
    14 Mar|Sale|{}
    15 Mar|Tea|-4.00
    16 Mar|Fuel|-6.00
    Closing balance||9,250.00
"""
SALE_LINE = 800 - 13 * 4


def forged(printed, forge, **options):
    reading = read(pdf(STATEMENT.format(printed), THREE_COLUMNS, after=forge, **options))
    assert (amounts(reading)[1], reading.reconciled, reading.in_doubt) == ("9200.00", True, False)
    return reading


def retype(text="9,200.00", font="Helvetica", size=9, rise=0, right=550):
    def forge(canvas):
        canvas.setFont(font, size)
        canvas.drawRightString(right, SALE_LINE + rise, text)

    return forge


def patch_and_retype(canvas):
    canvas.setFillGray(1)
    canvas.rect(500, SALE_LINE - 3, 52, 12, stroke=0, fill=1)
    canvas.setFillGray(0)
    retype()(canvas)


@pytest.mark.parametrize(
    ("printed", "forge", "kind"),
    [
        ("", retype(font="Times-Roman"), "font"),
        (
            "200.00",
            retype("9,", font="Times-Roman", right=550 - pdfmetrics.stringWidth("200.00", "Helvetica", 9)),
            "font",
        ),
        ("", retype(size=9.4), "size"),
        ("", retype(rise=0.6), "baseline"),
        ("200.00", patch_and_retype, "covered"),
    ],
    ids=["another font", "one digit added", "another size", "out of line", "covered and retyped"],
)
def test_a_retyped_amount_is_marked_on_its_page(printed, forge, kind):
    reading = forged(printed, forge)

    (sign,) = reading.source.forgery_signs
    assert (sign.kind, sign.place.page, reading.edited) == (kind, 1, True)
    assert sign.place.left < 540 / 595 < sign.place.right
    assert sign.place.top < (842 - SALE_LINE - 3) / 842 < sign.place.bottom
    assert "on page 1" in reading.warnings[0]


def test_a_second_copy_of_the_page_s_own_font_is_noticed():
    pdfmetrics.registerFont(ttfonts.TTFont("Vera", "Vera.ttf"))

    def in_second_subset(canvas):
        canvas.setFont("Vera", 9)
        canvas.drawRightString(550, SALE_LINE, "9,200.00")

    data = pdf(STATEMENT.format(""), THREE_COLUMNS, after=in_second_subset, pageCompression=0)
    data = data.replace(b"/BaseFont /AAAAAA+BitstreamVeraSans-Roman", b"/BaseFont /AAAAAA+Helvetica".ljust(41))

    assert [sign.kind for sign in read(data).source.forgery_signs] == ["font"]


def test_bold_figures_stripes_and_a_black_redaction_are_no_signs():
    def stripe(canvas):
        canvas.setFillGray(0.95)
        canvas.rect(30, SALE_LINE - 3, 530, 13, stroke=0, fill=1)
        canvas.setFillGray(0)

    def bold_and_redact(canvas):
        retype(font="Helvetica-Bold")(canvas)
        canvas.rect(118, SALE_LINE - 3, 60, 12, fill=1)

    assert not forged("", bold_and_redact, before=stripe).edited


def test_text_typed_in_a_viewer_is_marked():
    def annotate(canvas):
        canvas.freeTextAnnotation("Kelp Pty Ltd", "/Helv 9 Tf", Rect=(40, 810, 200, 825))

    assert [(sign.kind, sign.place.page) for sign in forged("9,200.00", annotate).source.forgery_signs] == [
        ("annotation", 1)
    ]


def signed(data):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=Wattle Bank")
    days = datetime(2026, 1, 1, tzinfo=UTC), datetime(2046, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *days).sign(key, hashes.SHA256())
    bundle = pkcs12.serialize_key_and_certificates(b"bank", key, certificate, None, serialization.NoEncryption())
    signer = signers.SimpleSigner.load_pkcs12_data(bundle, [])
    writer = IncrementalPdfFileWriter(io.BytesIO(data))
    return signers.sign_pdf(writer, signers.PdfSignatureMetadata(field_name="Bank"), signer).getvalue()


def test_a_signature_shows_any_change():
    data = signed(pdf(STATEMENT.format("9,200.00"), THREE_COLUMNS, pageCompression=0))
    writer, updated = IncrementalPdfFileWriter(io.BytesIO(data)), io.BytesIO()
    writer.add_stream_to_page(0, writer.add_object(generic.StreamObject(stream_data=b"0 0 9 9 re f")))
    writer.write(updated)

    def faults(file):
        return [sign.text for sign in read(file).source.forgery_signs if sign.kind == "signature"]

    assert not read(data).edited
    assert faults(data.replace(b"(Freight)", b"(Grocery)")) == ["its digital signature is broken"]
    assert faults(updated.getvalue()) == ["it was changed after it was signed"]


def test_one_bank_s_statements_share_a_fingerprint():
    first, second, other = (
        read(draw(name, seed).data).source
        for name, seed in (("au-month-headings", 0), ("au-month-headings", 1), ("au-summary-beside-address", 0))
    )

    assert first.fingerprint == second.fingerprint != other.fingerprint
    assert "ReportLab" in first.producer
