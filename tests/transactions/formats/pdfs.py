"""Short ways to draw a PDF statement in a test."""

import io
from calendar import month_abbr, monthrange

from reportlab.pdfgen.canvas import Canvas

FIVE_COLUMNS = (40, 100, -380, -460, -550)
THREE_COLUMNS = (40, 120, -550)


def pdf(text, places=FIVE_COLUMNS, *, before=None, after=None, **canvas_options):
    """Cells are parted by "|", and pages by "---". A negative place is a right edge.

    `before` and `after` are called with the canvas, to draw on each page under and over its text.
    """
    file = io.BytesIO()
    canvas = Canvas(file, **canvas_options)
    for page in text.split("---"):
        canvas.setFont("Helvetica", 9)
        if before:
            before(canvas)
        for row, line in enumerate(page.strip("\n").split("\n")):
            for place, cell in zip(places, line.strip().split("|"), strict=False):
                (canvas.drawString if place > 0 else canvas.drawRightString)(abs(place), 800 - 13 * row, cell)
        if after:
            after(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


EVERYDAY = """
    Account number: 06 2000 12345678
    Statement period 15 Dec 2025 - 14 Jan 2026
    Date|Transaction|Debit|Credit|Balance
    15 Dec|OPENING BALANCE|||$100.00 CR
    30 Dec|7 ELEVEN NEWTOWN
    |Card xx4410 USD 3.00|4.50||$95.50 CR
    02 Jan|Direct Credit ACME||1,200.00|$1,295.50 CR
    Page 1 of 2
    ---
    Date|Transaction|Debit|Credit|Balance
    |BALANCE BROUGHT FORWARD|||$1,295.50 CR
    09 Jan|24 HOUR GYM|1,300.00||$4.50 DR
    14 Jan|CLOSING BALANCE|||$4.50 DR
"""


def monthly_pdf(month, *, holder="Wren Street Bakery Pty Ltd", opening=None, **options):
    """A whole month of 2026 with one row. Each month opens on the balance that the one before it closed on."""
    name, last, opening = month_abbr[month], monthrange(2026, month)[1], opening or 100 * month
    text = f"""
        Account name: {holder}
        Account number: 06 2000 12345678
        Statement period 1 {name} 2026 - {last} {name} 2026
        Date|Transaction|Debit|Credit|Balance
        01 {name}|OPENING BALANCE|||${opening}.00 CR
        14 {name}|Direct Credit ACME||100.00|${opening + 100}.00 CR
        {last} {name}|CLOSING BALANCE|||${opening + 100}.00 CR
    """
    return pdf(text, **options)
