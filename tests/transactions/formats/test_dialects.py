"""Random statements, written in random dialects, read back exactly."""

import csv
import gzip
import io
import random
from datetime import date, timedelta

import pytest

from transactions.formats.readers import read

DESCRIPTIONS = [
    "Café Zoë",
    'The "Big" Shop',
    "Smith, J; INV 12",
    "TOTAL TOOLS 4.50",
    "ATM 01/02/2026",
    "A&B <Pty>",
    "=1+1",
]
DATE_FORMATS = [
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%Y-%m-%d",
    "%d.%m.%y",
    "%d %b %Y",
    "%B %d, %Y",
    "%d-%b-%y",
    "%Y%m%d",
    "%m/%d/%y 23:59",
]
FIELDS = ["date", "text", "amount", "out", "in", "mark", "balance"]
HEADINGS = [
    dict(zip(FIELDS, names.split(), strict=True))
    for names in (
        "Date Description Amount Debit Credit Dr/Cr Balance",
        "Buchungstag Verwendungszweck Betrag Soll Haben S/H Saldo",
        "FECHA CONCEPTO IMPORTE CARGO ABONO D/C SALDO",
    )
]


def random_rows(rng):
    """(date, cents, description, balance), with twins, and a first day that shows the date order."""
    day, balance, rows = date(2026, rng.randint(1, 12), rng.randint(13, 28)), rng.randint(-50_000, 500_000), []
    for at in range(rng.randint(4, 25)):
        cents = rng.randint(1, 10 ** rng.randint(2, 8)) * (-1 if at == 0 else 1 if at == 1 else rng.choice([-1, 1]))
        description = rng.choice(DESCRIPTIONS)
        for _ in range(rng.choice([1, 1, 1, 2])):
            balance += cents
            rows.append((day, cents, description, balance))
        day += timedelta(rng.choice([0, 0, 1, 9]) if at else 1)
    return rows


def money_writer(rng):
    group, point = rng.choice([("", "."), (",", "."), (".", ","), ("", ","), (" ", ","), ("'", ".")])
    negative, positive = rng.choice(
        [("-{}", "{}"), ("({})", "{}"), ("{}-", "{}"), ("{} DR", "{} CR"), ("-${}", "+${}")]
    )

    def write(cents, signed=True):
        digits = f"{abs(cents) // 100:,}".replace(",", group) + f"{point}{abs(cents) % 100:02}"
        return (negative if cents < 0 else positive).format(digits) if signed else digits

    return write


def as_table(rows, rng):
    money, date_format = money_writer(rng), rng.choice(DATE_FORMATS)
    columns = ["date", "text", "balance", *rng.choice([["amount"], ["out", "in"], ["amount", "mark"]])]
    rng.shuffle(columns)
    headings = rng.choice([*HEADINGS, None])
    lines = [["Statement of account"], []] * rng.randint(0, 1) + ([[headings[c] for c in columns]] if headings else [])
    for day, cents, description, balance in rows[:: rng.choice([1, -1])]:
        cells = {
            "date": day.strftime(date_format),
            "text": description,
            "amount": money(cents, signed="mark" not in columns),
            "out": money(cents, signed=False) * (cents < 0),
            "in": money(cents, signed=False) * (cents > 0),
            "mark": "D" if cents < 0 else "C",
            "balance": money(balance),
        }
        lines += [[cells[column] for column in columns]] + [[]] * (rng.random() < 0.05)
    text = io.StringIO()
    quoting, ending = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]), rng.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=rng.choice(",;\t|"), quoting=quoting, lineterminator=ending).writerows(lines)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def escaped(text):
    return text.replace("&", "&amp;").replace("<", "&lt;")


def as_ofx(rows, rng):
    close, gap = rng.choice([True, False]), rng.choice(["", "\r\n"])
    body = ""
    for day, cents, description, _ in rows:
        values = {
            "DTPOSTED": f"{day:%Y%m%d}235959[-11:SST]",
            "TRNAMT": f"{cents / 100:.2f}",
            "FITID": 1,
            "MEMO": escaped(description),
        }
        body += "<STMTTRN>" + "".join(f"<{k}>{v}" + f"</{k}>" * close + gap for k, v in values.items()) + "</STMTTRN>"
    return f"<OFX><STMTRS><BANKTRANLIST>{body}</BANKTRANLIST></STMTRS></OFX>".encode()


def as_qif(rows, rng):
    spelling = rng.choice(["%d/%m/%Y", "%m/%d'%y", "%Y-%m-%d"])
    records = (f"D{day:{spelling}}\nT{cents / 100:,.2f}\nP{description}\n^\n" for day, cents, description, _ in rows)
    return ("!Type:Bank\n" + "".join(records)).encode()


def as_mt940(rows, rng):
    def figure(cents, day=""):
        return f"{'D' if cents < 0 else 'C'}{day}{abs(cents) // 100},{abs(cents) % 100:02}"

    entries = "".join(
        f":61:{day + timedelta(rng.randint(-20, 20)):%y%m%d}{day:%m%d}{figure(cents)}NTRFNONREF\r\n"
        f":86:{description}\r\n"
        for day, cents, description, _ in rows
    )
    opening, closing = figure(rows[0][3] - rows[0][1], "260101EUR"), figure(rows[-1][3], "271231EUR")
    return f":20:1\r\n:25:1\r\n:60F:{opening}\r\n{entries}:62F:{closing}\r\n-".encode()


def as_camt(rows, rng):
    entries = "".join(
        f"<Ntry><Amt Ccy='EUR'>{abs(cents) / 100:.2f}</Amt><CdtDbtInd>{'DBIT' if cents < 0 else 'CRDT'}</CdtDbtInd>"
        f"<BookgDt><Dt>{day}</Dt></BookgDt><AddtlNtryInf>{escaped(description)}</AddtlNtryInf></Ntry>"
        for day, cents, description, _ in rows
    )
    return f"<Document><BkToCstmrStmt><Stmt>{entries}</Stmt></BkToCstmrStmt></Document>".encode(
        rng.choice(["utf-8", "utf-16"])
    )


def as_bai2(rows, rng):
    groups = "".join(
        f"02,A,B,1,{day:%y%m%d},,AUD,2/\n03,1,,010,{balance - cents},,,015,{balance},,/\n"
        f"16,{699 if cents < 0 else 399},{abs(cents)},{rng.choice(['', 'Z', 'V,260101,', 'S,1,2,3'])},,,"
        f"{description}\n49,,3/\n98,,1,5/\n"
        for day, cents, description, balance in rows
    )
    return f"01,A,B,260101,0000,1,,,2/\n{groups}99,,1,1/\n".encode()


@pytest.mark.parametrize("seed", range(50))
def test_a_table_in_any_dialect_reads_back_exactly(seed):
    rng = random.Random(seed)
    rows = random_rows(rng)
    data = as_table(rows, rng)

    reading = read(gzip.compress(data) if seed % 10 == 0 else data)

    assert reading.rows.select("date", "amount", "description", "balance").rows() == rows
    assert reading.reconciled


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("write", [as_ofx, as_qif, as_mt940, as_camt, as_bai2])
def test_every_record_format_reads_back_exactly(write, seed):
    rng = random.Random(seed)
    rows = random_rows(rng)

    reading = read(write(rows, rng))

    assert reading.rows.select("date", "amount", "description").rows() == [row[:3] for row in rows]
    assert not reading.warnings
