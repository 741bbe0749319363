"""What is particular to OFX, QIF, MT940, CAMT.053 and BAI2."""

import pytest

from tests.transactions.formats.statements import amounts, dated_amounts, read_text
from transactions.formats.reading import ReadError

OFX = """
    OFXHEADER:100

    <OFX><STMTRS><CURDEF>NZD<BANKACCTFROM><ACCTID>111</BANKACCTFROM>
    <BANKTRANLIST><DTSTART>20260101<DTEND>20260131
    <STMTTRN><TRNTYPE>CREDIT<DTPOSTED>20260114000000[+13:NZDT]<TRNAMT>- 4,50<FITID>1
    <NAME>B&Q<MEMO><![CDATA[B&Q <Store> 7]]><BANKACCTTO><ACCTID>999</BANKACCTTO>
    <STMTTRN><DTPOSTED>20260115<TRNAMT>+9<FITID>1<NAME>R&amp;D &copy 2 < 3</STMTTRN>
    </BANKTRANLIST><STMTTRNP><DTTRAN>20260130<TRNAMT>-1,00</STMTTRNP>
    <LEDGERBAL><BALAMT>104,50<DTASOF>20260131</LEDGERBAL><AVAILBAL><BALAMT>9</AVAILBAL></STMTRS>
    <CCSTMTRS><CURDEF>USD<CCACCTFROM><ACCTID>222</CCACCTFROM></CCSTMTRS></OFX>
"""
MT940 = """
    {1:F01BANK}{2:I940BANK}{4:
    :20:1
    :25:123/456
    :60F:C251230EUR100,
    :61:2601021231DR6,N024NONREF//B1
    :86:105?00LASTSCHRIFT?20SVWZ+Miete Januar?32Hausverwaltung
    :61:260230RC4,00NTRFNONREF
    :86:Paid at 10
    :15:00 by card
    :62F:C260228EUR90,00
    :86:About the statement
    -}
"""
CAMT = """
    <?xml version="1.0" encoding="UTF-8"?>
    <c:Document xmlns:c="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><c:BkToCstmrStmt><c:Stmt>
    <Acct><Id><IBAN>CH01</IBAN></Id></Acct>
    <Bal><Tp><CdOrPrtry><Cd>PRCD</Cd></CdOrPrtry></Tp><Amt Ccy="CHF">10</Amt><CdtDbtInd>DBIT</CdtDbtInd></Bal>
    <Bal><Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp><Amt Ccy="CHF">18.85</Amt><CdtDbtInd>DBIT</CdtDbtInd></Bal>
    <Ntry><Amt Ccy="CHF">8.850</Amt><CdtDbtInd>DBIT</CdtDbtInd><RvslInd>true</RvslInd>
    <BookgDt><DtTm>2026-01-14T23:30:00-05:00</DtTm></BookgDt><ValDt><Dt>2026-01-16</Dt></ValDt>
    <NtryDtls><TxDtls><Amt Ccy="CHF">4</Amt><RltdPties><Dbtr><Nm>Us</Nm></Dbtr><Cdtr><Pty><Nm>Zoë</Nm></Pty></Cdtr>
    </RltdPties></TxDtls><TxDtls><RmtInf><Ustrd>Rent</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry>
    <Ntry><Amt Ccy="CHF">1</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts><Cd>PDNG</Cd></Sts></Ntry>
    </c:Stmt></c:BkToCstmrStmt></c:Document>
"""
BAI2 = """
    01,A,B,260115,0000,1,,,2/
    02,B,A,1,260114,,USD,2/
    03,111,JPY,010,1000,,/
    88,015,1300,,/
    16,195,500,D,2,0,200,1,300/
    88,REF1,,Invoice 7, paid
    88,in full
    16,475,200,V,260120,,,1043,/
    16,890,,,,,Notice
    49,3000,8/
    98,3000,1,10/
    99,3000,1,12/
"""


def test_ofx_keeps_the_banks_date_and_sign():
    reading = read_text(OFX)

    assert dated_amounts(reading) == ["2026-01-14 -4.50", "2026-01-15 9.00"]
    assert reading.rows.select("line", "account", "currency", "description", "bank_id").rows() == [
        (5, "111", "NZD", "B&Q <Store> 7", "1"),
        (7, "111", "NZD", "R&D &copy 2 < 3", "1"),
    ]
    assert reading.skipped == [(8, "pending")]
    assert [(a.account, a.currency, a.closing) for a in reading.accounts] == [
        ("111", "NZD", 10450),
        ("222", "USD", None),
    ]


def test_an_ofx_balance_from_after_the_period_is_not_its_closing_balance():
    assert read_text(OFX.replace("<DTASOF>20260131", "<DTASOF>20260601")).accounts[0].closing is None


def test_in_qif_only_an_accounts_first_record_can_be_its_opening_balance():
    record = "D1/14'26\nT5.00\nPOpening Balance\n^\n"
    split = "D1/ 2'26\nT-3.00\nPShop\nSFood\n$-1.00\nSTools\n$-2.00\n^\n"
    reading = read_text(f"!Type:Cat\nNFood\nDEating\n^\n!Account\nNMain\nTBank\n^\n!Type:Bank\n{record}{split}{record}")

    assert dated_amounts(reading) == ["2026-01-02 -3.00", "2026-01-14 5.00"]
    assert [(account.account, account.opening) for account in reading.accounts] == [("Main", 500)]


def test_mt940_uses_the_entry_date_and_reverses_reversals():
    reading = read_text(MT940)

    assert dated_amounts(reading) == ["2025-12-31 -6.00", "2026-02-28 -4.00"]
    assert reading.rows["description"].to_list() == [
        "LASTSCHRIFT Hausverwaltung Miete Januar",
        "Paid at 10 :15:00 by card",
    ]
    assert (reading.rows["account"][0], reading.rows["currency"][0], reading.reconciled) == ("123/456", "EUR", True)


def test_a_gap_between_two_statements_of_an_account_is_a_break():
    reading = read_text(MT940 + "    :20:2\n    :25:123/456\n    :60F:C260301EUR70,00\n    :62F:C260331EUR70,00\n")

    assert [(found.line, found.expected, found.found) for found in reading.breaks] == [(15, 9000, 7000)]


def test_camt_gives_one_row_for_each_booked_entry():
    reading = read_text(CAMT)

    assert dated_amounts(reading) == ["2026-01-14 -8.85"]
    assert reading.rows.select("line", "account", "currency", "description").rows() == [(6, "CH01", "CHF", "Zoë Rent")]
    assert (reading.skipped, reading.reconciled) == ([(10, "pending")], True)


def test_bai2_amounts_are_in_their_currencys_smallest_unit():
    reading = read_text(BAI2)

    assert dated_amounts(reading) == ["2026-01-14 500.00", "2026-01-14 -200.00"]
    assert reading.rows["description"].to_list() == ["Invoice 7, paid in full", "1043"]
    assert (reading.skipped, reading.reconciled, reading.warnings) == ([(9, "for information only")], True, [])


def test_a_wrong_bai2_control_total_is_reported():
    assert "control total on line 10" in read_text(BAI2.replace("49,3000", "49,3001")).warnings[0]


def test_a_bai2_file_that_fails_its_only_check_is_put_to_a_person():
    assert read_text(BAI2.replace("88,015,1300,,/", "88,040,1300,,/").replace("16,475,200", "16,475,20")).in_doubt


def test_a_deleted_bai2_group_moves_no_money():
    assert amounts(read_text(BAI2.replace("B,A,1", "B,A,2"))) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OFX.replace("+9", "nine"), "Line 7: the amount 'nine'"),
        (OFX.replace("20260115", "20260231"), "Line 7: .* not a date"),
        (OFX[: OFX.index("<FITID>1<NAME>R")], "Line 7: .*cut short"),
        ("<OFX><STATUS><CODE>2000<MESSAGE>Try later</STATUS></OFX>", "no statement.*Try later"),
        ("!Type:Bank\nD14/01/2026\nPNo amount\n^", "Line 2: the amount is missing"),
        ("!Type:Invst\nD14/01/2026\nNBuy\nT5.00\n^", "investment"),
        (MT940.replace("DR6,", "DR6O0,"), "Line 5"),
        (MT940.replace("260230", "261330"), "Line 7: .* not a date"),
        (CAMT.replace("8.850", "8,85x"), "Line 6: the amount"),
        (CAMT[:-60], "malformed or cut short"),
        ("<?xml version='1.0'?><Invoice/>", "no CAMT.053 statement"),
        (BAI2.replace("16,475,200", "16,475,2.00"), "Line 8: '2.00' is not a number"),
        (BAI2.replace("16,475", "16,040"), "Line 8: the type code"),
    ],
    ids=lambda value: value[:25],
)
def test_a_faulty_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(ReadError, match=cause):
        read_text(text)


@pytest.mark.parametrize(
    ("text", "end"), [(OFX, "</BANKTRANLIST>"), (MT940, ":62F:"), (BAI2, "49,")], ids=["ofx", "mt940", "bai2"]
)
def test_a_file_cut_between_rows_is_questioned(text, end):
    assert read_text(text[: text.index(end)]).in_doubt


def test_an_ofx_correction_takes_the_place_of_its_transaction():
    def row(tags):
        return f"<STMTTRN><DTPOSTED>20260114{tags}</STMTTRN>"

    rows = [
        row("<TRNAMT>-1<FITID>a"),
        row("<TRNAMT>-2<FITID>b"),
        row("<TRNAMT>-3<FITID>c<CORRECTFITID>a<CORRECTACTION>REPLACE"),
        row("<TRNAMT>-2<FITID>d<CORRECTFITID>b<CORRECTACTION>DELETE"),
    ]

    reading = read_text(f"<OFX><ACCTINFO><ACCTID>9</ACCTINFO><STMTRS><ACCTID>1{''.join(rows)}</STMTRS></OFX>")

    assert reading.rows.select("account", "amount").rows() == [("1", -300)]


def test_qif_reads_the_bank_accounts_beside_an_investment_account():
    bank = "!Type:Bank\nD14/01/2026\nT9.00\nPSolde initial\n^\nD15/01/2026\nT-5.00\nN1043\n^\n"

    reading = read_text(f"{bank}!Type:Invst\nD14/01/2026\nNBuy\nT5.00\n^")

    assert reading.rows.select("amount", "description").rows() == [(-500, "Cheque 1043")]
    assert "investment" in reading.warnings[0]


def test_nabs_own_codes_and_shorter_records_are_understood():
    reading = read_text("""
        01,,BNZA,260115,0400,1,78,78/
        02,BNZA,NATAAU3M,1,260114,0000/
        03,111,AUD,015,500-,100,900,400/
        88,100/
        16,951,100,0,0,ACCOUNT FEE, JANUARY/
        16,910,900,0,0,CASH/
        49,1500,1500/
        98,1500,1,1500/
        99,1500,1,9,1500/
        """)

    assert reading.rows.select("amount", "description").rows() == [(-100, "ACCOUNT FEE, JANUARY"), (900, "CASH")]
    assert (reading.accounts[0].closing, reading.warnings) == (-500, [])
