"""A bank's true rows, and the files in which it would export them."""

import io
import json
from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo


class TrueRow(NamedTuple):
    id: int
    day: date
    dollars: int
    payee: str
    balance: int


def table(header, lines):
    return "\n".join([header, *(",".join(map(str, line)) for line in lines)])


def plain_csv(rows):
    return table("Date,Amount,Description", [(row.day, f"{row.dollars}.00", row.payee) for row in rows])


def csv_with_balances(rows):
    lines = [(row.day, f"{row.dollars}.00", row.payee, f"{row.balance}.00") for row in rows]
    return table("Date,Amount,Description,Balance", lines)


def csv_with_ids(rows):
    lines = [(row.day, 5000 + row.id, f"{row.dollars}.00", row.payee.title()) for row in rows]
    return table("Date,Transaction ID,Amount,Description", lines)


def ofx(rows):
    """It is dated by the day of posting, its wording is longer, and its ids only count its lines."""
    entries = "\n".join(
        f"<STMTTRN><DTPOSTED>{row.day + timedelta(1):%Y%m%d}<DTUSER>{row.day:%Y%m%d}<TRNAMT>{row.dollars}.00"
        f"<FITID>{number}<NAME>EFTPOS {row.payee}</STMTTRN>"
        for number, row in enumerate(rows)
    )
    return f"<OFX><STMTRS><CURDEF>AUD<BANKTRANLIST>\n{entries}\n</BANKTRANLIST></STMTRS></OFX>"


def basiq(rows):
    """It gives Sydney's midnight in UTC."""
    entries = [
        {
            "id": f"t{row.id}",
            "postDate": datetime.combine(row.day, time(), ZoneInfo("Australia/Sydney"))
            .astimezone(ZoneInfo("UTC"))
            .isoformat(),
            "amount": f"{row.dollars}.00",
            "balance": "0.00",
            "description": row.payee,
        }
        for row in rows
    ]
    return json.dumps({"type": "list", "data": entries}, indent=1)


WRITERS = [plain_csv, csv_with_balances, csv_with_ids, ofx, basiq]


def export(rows, write):
    return io.BytesIO(write(rows).encode())
