"""Invented statements, drawn as PDFs in the layouts of `pdf_layouts.toml`, with the rows that each should give."""

import io
import random
import re
import tomllib
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path

from reportlab.pdfgen.canvas import Canvas

LAYOUTS = tomllib.loads(Path(__file__).with_name("pdf_layouts.toml").read_text())
HOLDER = "MARLOWE JOINERY PTY LTD"
START, END = date(2025, 12, 15), date(2026, 1, 14)

SPENDING = [
    ("VISA DEBIT PURCHASE CARD 4410", "TOTAL TOOLS GEELONG"),
    ("7 ELEVEN 2231 CORIO", ""),
    ("NORTH SHORE TIMBER", "Ref 20931"),
    ("FIGTREE CLOUD SEATTLE", "USD 31.50"),
    ("Transfer to xx7731", "12/12 wages"),
    ("HARBOUR ENERGY 88213", ""),
    ("24 HOUR FITNESS", ""),
    ("ATO PAYMENT 5510", "Balance of BAS"),
]
RECEIPTS = [
    ("Direct Credit 301500 KESTREL HOMES", "Inv 2215"),
    ("MERCHANT SETTLEMENT 0041", ""),
    ("J OKAFOR", "Deck 50.00 off"),
]
REPAYMENTS = [("PAYMENT RECEIVED, THANK YOU", ""), ("BPAY PAYMENT", ""), ("NORTH SHORE TIMBER", "")]


class Money:
    """Formats cents by letters: `o` turns the sign round, `$` adds the symbol, `n` drops the commas and `z` prints zero
    for nothing. A sign is shown by `-`, `+`, `t` (trailing), `p` (brackets), `C` or `c` (CR and DR), `r` (CR alone),
    `D` (DR alone) or `O` (OD)."""

    def __init__(self, cents):
        self.cents = cents

    def __format__(self, spec):
        if self.cents is None and "z" not in spec:
            return ""
        cents = (self.cents or 0) * (-1 if "o" in spec else 1)
        text = ("$" if "$" in spec else "") + format(abs(cents) / 100, ".2f" if "n" in spec else ",.2f")
        below = {
            "-": "-{}",
            "+": "-{}",
            "t": "{}-",
            "p": "({})",
            "C": "{} DR",
            "c": "{} Dr",
            "D": "{} DR",
            "O": "{} OD",
        }
        above = {"+": "+{}", "C": "{} CR", "c": "{} Cr", "r": "{} CR"}
        return next((form for letter, form in (below if cents < 0 else above).items() if letter in spec), "{}").format(
            text
        )


class Blank:
    def __format__(self, spec):
        return ""


@dataclass
class Drawn:
    data: bytes
    rows: list[tuple[date, int]]
    accounts: int


class Sheet:
    """A template's line is cells parted by "|", each a place and a text. ">" marks a right edge, "^" a centre and "*"
    bold. A line may start with "~" and the gap above it, in lines. One with only empty cells takes no room."""

    def __init__(self, layout):
        self.file = io.BytesIO()
        self.height = 595 if layout.get("landscape") else 842
        self.canvas = Canvas(self.file, pagesize=(1437 - self.height, self.height), invariant=True)
        self.layout, self.y, self.size = layout, self.height - 40, layout.get("size", 9)

    def write(self, template, values):
        for line in template.strip().splitlines():
            gap, cells = re.fullmatch(r"(?:~([-\d.]+) )?(.*)", line.format(**values)).groups()
            cells = [re.fullmatch(r"([>^]?)(\d+)(\*?) ?(.*)", cell).groups() for cell in cells.split("|")]
            if any(text.strip() for *_, text in cells):
                self.y -= float(gap or 1) * self.size * 1.3
            for align, x, bold, text in cells:
                self.canvas.setFont(self.layout.get("font", "Helvetica") + ("-Bold" if bold else ""), self.size)
                draw = {
                    "": self.canvas.drawString,
                    ">": self.canvas.drawRightString,
                    "^": self.canvas.drawCentredString,
                }
                draw[align](int(x), self.y, text.strip())

    def turn_page(self):
        self.canvas.showPage()
        self.y = self.height - 40


def _rows(generator, count, opening, is_debt):
    days = sorted(START + timedelta(generator.randrange(31)) for _ in range(count))
    amounts = [
        generator.randint(9000, 600000)
        if generator.random() < 0.25 or at == 2
        else -int(10 ** generator.uniform(2, 5.5))
        for at in range(count)
    ]
    rows = []
    for at, (day, cents, balance) in enumerate(
        zip(days, amounts, list(accumulate(amounts, initial=opening))[1:], strict=True)
    ):
        first, second = generator.choice(SPENDING if cents < 0 else REPAYMENTS if is_debt else RECEIPTS)
        is_cheque = cents < 0 and generator.random() < 0.2
        rows.append(
            {
                "cents": cents,
                "kinds": {"all", "in"} if cents > 0 else {"all", "out", "cheques" if is_cheque else "others"},
                "d": day,
                "posted": day + timedelta(generator.randrange(3)),
                "first": day if day not in days[:at] else Blank(),
                "a": first,
                "b": second,
                "last": second or first,
                "lead": first if second else "",
                "n": 1001 + at,
                "side": "Credit" if cents > 0 else "Debit",
                "amount": Money(cents),
                "out": Money(cents if cents < 0 else None),
                "in": Money(cents if cents > 0 else None),
                "gross": Money(cents + 30),
                "bal": Money(balance),
                "daybal": Money(None if day in days[at + 1 :] else balance),
            }
        )
    return rows


def draw(name, seed=0, count=None):
    layout, generator = LAYOUTS[name], random.Random(f"{name} {seed}")
    sheet, expected = Sheet(layout), []
    for account in range(layout.get("accounts", 1)):
        opening = generator.randint(100000, 900000) * (-9 if layout.get("debt") else 1)
        rows = _rows(generator, count or layout.get("rows", 44), opening, layout.get("debt"))
        charge = layout.get("charge", 0)
        values = {
            "holder": HOLDER,
            "address": "~1 60 18 FORGE ST\n60 GEELONG VIC 3220",
            "start": START,
            "end": END,
            "account": account + 1,
            "opening": Money(opening),
            "closing": Money(rows[-1]["bal"].cents - charge),
            "charge": Money(charge),
            "bal": Money(opening),
        }
        for kind in ("in", "out", "cheques", "others"):
            own = [row["cents"] for row in rows if kind in row["kinds"]]
            values |= {f"total_{kind}": Money(sum(own)), f"count_{kind}": len(own)}
        sheet.write(layout["top"].replace("{address}", values["address"]), values)
        for section in layout.get("sections", [layout]):
            _draw_section(sheet, section, rows, values)
        sheet.write(layout.get("end", ""), values)
        expected += [(row["d"], row["cents"]) for row in rows] + [(END, -charge)] * bool(charge)
    sheet.canvas.save()
    return Drawn(sheet.file.getvalue(), sorted(expected), layout.get("accounts", 1))


def _draw_section(sheet, section, rows, values):
    layout = sheet.layout
    own = [
        row
        for row in rows
        if (
            row["daybal"].cents is not None if section.get("of") == "days" else section.get("of", "all") in row["kinds"]
        )
    ]
    own = own[::-1] if layout.get("newest_first") else own
    across = section.get("across", [0])
    sheet.write(section.get("head", ""), values)
    sheet.write(section.get("first", ""), values)
    for at in range(0, len(own), len(across)):
        if sheet.y < 110:
            sheet.write(layout.get("foot", ""), values)
            sheet.turn_page()
            sheet.write(layout.get("next", ""), values)
            sheet.write(section.get("head", "") if layout.get("repeats_head", True) else "", values)
            sheet.write(layout.get("brought", ""), values)
        top = sheet.y
        for shift, row in zip(across, own[at:], strict=False):
            sheet.y = top
            sheet.write(
                re.sub(r"(^|\|)([>^]?)(\d+)", lambda m, x=shift: f"{m[1]}{m[2]}{int(m[3]) + x}", section["row"]),
                values | row,
            )
            values["bal"] = row["bal"]
    sheet.write(section.get("total", ""), values)
