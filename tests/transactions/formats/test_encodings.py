"""Every format gives the same letters in every encoding that it may have, or a message that names the encoding."""

import codecs
import io

import pytest

from transactions.formats import limits
from transactions.formats.encoding import HEAD_BYTES
from transactions.formats.parts import read_in_parts
from transactions.formats.readers import read
from transactions.formats.reading import ReadError

CSV = "Date,Amount,Description\n2026-01-14,-5.00,{name}\n"
QIF = "!Type:Bank\nD14/01/2026\nT-5.00\nP{name}\n^\n"
MT940 = ":20:A\n:25:1\n:60F:C260113EUR5,00\n:61:260114D5,00NTRFNONREF\n:86:{name}\n:62F:C260114EUR0,00\n"
DECLARATION = '<?xml version="1.0" encoding="{encoding}"?>\n'
CAMT = DECLARATION + (
    '<Document><BkToCstmrStmt><Stmt>\n<Ntry><Amt Ccy="PLN">5</Amt><CdtDbtInd>DBIT</CdtDbtInd>'
    "<BookgDt><Dt>2026-01-14</Dt></BookgDt><AddtlNtryInf>{name}</AddtlNtryInf></Ntry></Stmt></BkToCstmrStmt></Document>"
)
OFX = DECLARATION + (
    "<OFX><STMTRS><BANKTRANLIST><STMTTRN><DTPOSTED>20260114</DTPOSTED><TRNAMT>-5.00</TRNAMT><NAME>{name}</NAME>"
    "</STMTTRN></BANKTRANLIST></STMTRS></OFX>"
)
EXCEL_XML = DECLARATION + (
    "<Workbook><Table><Row><Cell>Date</Cell><Cell>Amount</Cell><Cell>Description</Cell></Row>"
    "<Row><Cell>2026-01-14</Cell><Cell>-5.00</Cell><Cell>{name}</Cell></Row></Table></Workbook>"
)


def saved(text, encoding):
    return (codecs.BOM_UTF16_BE if encoding == "utf-16-be" else b"") + text.encode(encoding)


def descriptions(data):
    return read(data).rows["description"].to_list()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("template", [CSV, QIF, MT940], ids=["csv", "qif", "mt940"])
def test_text_reads_the_same_in_each_encoding(template, encoding):
    assert descriptions(saved(template.format(name="Café £5 €"), encoding)) == ["Café £5 €"]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-2", "windows-1250"])
@pytest.mark.parametrize("template", [CAMT, OFX, EXCEL_XML], ids=["camt", "ofx", "excel"])
def test_xml_is_read_in_the_encoding_that_it_declares(template, encoding):
    """In Windows-1250, "Ź" is a byte that Windows-1252 does not have."""
    assert descriptions(template.format(name="Łódź ŹRÓDŁO", encoding=encoding).encode(encoding)) == ["Łódź ŹRÓDŁO"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_blank_lines_before_an_xml_declaration_count_as_lines(encoding):
    data = ("\n\n" + CAMT.format(name="Zoë", encoding="UTF-8")).encode(encoding)
    assert read(data).rows.select("line", "description").rows() == [(5, "Zoë")]


@pytest.mark.parametrize("declared", ["UTF-8", "Shift_JIS", "no-such-encoding"])
def test_xml_that_cannot_be_read_as_it_declares_is_refused(declared):
    with pytest.raises(ReadError, match="encoding"):
        read(CAMT.format(name="Zoë", encoding=declared).encode("cp1252"))


@pytest.mark.parametrize("encoding", ["cp850", "utf-16-le"])
def test_text_in_another_encoding_is_refused(encoding):
    with pytest.raises(ReadError, match="save it again as CSV UTF-8"):
        read(CSV.format(name="Müller").encode(encoding))


@pytest.mark.parametrize("padding", ["", "a"])
def test_a_format_is_recognised_when_its_head_ends_inside_a_character(padding):
    row = f'{{"postDate": "2026-01-14", "amount": "-5.00", "description": "{padding}{"é" * HEAD_BYTES}"}}'
    assert read(f"[{row}]".encode("utf-8-sig")).rows["amount"].to_list() == [-500]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("shift", range(4))
def test_a_large_file_reads_wherever_the_sample_of_it_ends(encoding, shift, monkeypatch):
    monkeypatch.setattr(limits, "MB", 1000 + 2 * shift)
    name = "£é€" * 9 if encoding == "cp1252" else "é😀€" * 9
    lines = [f"Firm {n % 3},2026-01-14,-{n}.00,{name}" for n in range(1, 100)]
    data = saved("\r\n".join(["Customer,Date,Amount,Description", *lines]), encoding)
    parts = list(read_in_parts(io.BytesIO(data), part_bytes=1000))
    assert len(parts) > 1
    assert [text for part in parts for text in part.rows["description"]] == [name] * 99
    assert parts[0].layout.headers[0] == "Customer"


def test_a_large_file_that_changes_its_encoding_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MB", 1000)
    line = "Firm,2026-01-14,-5.00,Café\n"
    data = f"Customer,Date,Amount,Description\n{line * 1000}".encode() + line.encode("cp1252")
    with pytest.raises(ReadError, match="changes its encoding"):
        list(read_in_parts(io.BytesIO(data), part_bytes=1000))
