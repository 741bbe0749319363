"""Finding whose statement it is: the names beside a label such as "Account name", and those in the postal address."""

import re

from core.text import compact
from transactions.formats.pdf.lines import PdfLine
from transactions.formats.pdf.statement_details import StatementDetails

_LABEL = re.compile(
    r"(?i)^(?:(?:account|customer|client|business|borrower|card ?holder) ?(?:name|holder|title|owner)(?:s|\(s\))?"
    r"(?: name)?|names?(?= ?:|$)|borrowers?(?=:|$)|(?:summary|prepared|statement) for(?=:|$)|in the name of) ?:?"
)
_LAST_ADDRESS_LINE = re.compile(
    r"(?:\b(?i:NSW|VIC|QLD|SA|WA|TAS|NT|ACT|Victoria|Queensland|Tasmania|Wales|Australia|Territory),? \d{4}"
    r"|\b[A-Z]{2},? \d{5}(?:-\d{4})?|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|\b[A-Z]\d[A-Z] ?\d[A-Z]\d|(?i:singapore) \d{6}"
    r"|(?i:auckland|wellington|christchurch|hamilton|dunedin|tauranga) \d{4})(?:,? (?i:australia|aus?))?$"
)
_STREET = re.compile(
    r"(?i)^(?:\d+[a-z]?(?:[-/]\d+[a-z]?)* \w|#\d|(?:g\.?)?p\.? ?o\.? box|(?:locked|private) bag|reply paid"
    r"|(?:unit|u|level|lvl|l|suite|se|shop|lot|flat|apt|rmb|factory) ?\d)|\d \w.* (?:st|street|rd|road|ave?"
    r"|avenue|dr|drive)\.?$"
)
_ROLE = re.compile(
    r"(?i)^(?:(?:the )?(?:directors?|secretary|manager|trustees?|partners?|proprietors?|treasurer|account holder)$"
    r"|attn\b|attention\b|c/[-o]|care of|private (?:and|&) confidential|(?:mailing|postal) address)"
)
_NO_NAME = re.compile(
    r"(?i)\b(?:bank|banking|credit union|building society|statement|account|acct|balance|page|period|enquiries"
    r"|bsb|sort ?code|abn"
    r"|afsl|saver|savings|checking|everyday|number|date|customer (?:service|care)|card|offset|loan|summary|amount)\b"
    r"|www\.|@|\d{4}|[:$]"
)
_COMPANY = re.compile(r"(?i)\b(?:pty|trust|llc)\b")
_RUNS_ON = re.compile(r"(?i)^(?:atf|a\.t\.f|as trustee|itf|t/as?|trading as|pty|ltd|limited|trust$|&|and)\b")
_RUNS_OFF = re.compile(r"(?i)(?:\b(?:atf|for|t/as?|trading as|pty|the|and)|&)$")
_JOINT = re.compile(r"(?i)(?: (?:&|and)|,) (?=(?:mr|mrs|ms|miss|dr) )")
_ABN = re.compile(r"ABN:? ?(?:\d ?){11}")
_PTY_LTD = re.compile(r"(?i)\w pty\.? (?:ltd|limited)\.?$")
_ISSUERS_DETAILS = re.compile(r"(?i)\b(?:abn|acn|afsl?|licen[cs]e|issued|www)\b")
_FIRST_LINES, _HEAD_LINES = 70, 6


def find_holders(details: StatementDetails) -> tuple[list[str], str | None]:
    """The holders' names as they are printed, and their postal address."""
    top = [line for line in details.outside if line.number <= _FIRST_LINES]
    blocks = (_address_block(line, at, details.lines) for line in top for at in range(len(line.cells)))
    addressed, address = next((block for block in blocks if block and block[0]), ([], None))
    labelled = []
    for number, _ in details.labelled(_LABEL):
        labelled += _labelled_names(details.lines[number - 1], details.lines[number : number + 3])
    found = _joined(labelled) + _joined(addressed) or _above_abn(top) or _lone_company(top)
    names = [part for name in found for part in _JOINT.split(name)]
    return list({compact(name): name for name in reversed(names)}.values())[::-1], address


def _above_abn(top: list[PdfLine]) -> list[str]:
    """The name over an ABN, unless it comes with a licence, as the bank's does."""
    for at, line in enumerate(top):
        if _ABN.fullmatch(_run(line, 0)):
            for name in filter(_is_name, _column(line.cells[0].left, line, top[max(at - 3, 0) : at][::-1])[:1]):
                if not _may_be_banks(name, top):
                    return [name]
    return []


def _lone_company(top: list[PdfLine]) -> list[str]:
    """The only company that is named at the head of the page, where no label or address says whose it is."""
    names = {
        cell.text
        for at, line in enumerate(top[:_HEAD_LINES])
        for cell in line.cells
        if _PTY_LTD.search(cell.text) and _is_name(cell.text) and not _may_be_banks(cell.text, top)
        if not any(_ISSUERS_DETAILS.search(near.text) for near in top[at : at + 2])
    }
    return list(names) if len(names) == 1 else []


def _may_be_banks(name: str, top: list[PdfLine]) -> bool:
    """The bank's name heads the page, or is printed elsewhere too."""
    brand = name.split()[0].lower()
    return sum(brand in line.text.lower().split() for line in top) != 1 or name in top[0].text


def _is_name(text: str) -> bool:
    is_worded = re.search(r"[^\W\d]{2}", text) and len(text.split()) <= 14 and text[0] == text[0].upper()
    return bool(
        is_worded
        and not _ROLE.match(text)
        and (not _NO_NAME.search(text) or (_COMPANY.search(text) and ":" not in text))
    )


def _labelled_names(line: PdfLine, below: list[PdfLine]) -> list[str]:
    for at, label in enumerate(line.cells):
        if found := _LABEL.match(label.text):
            beside = [(label.text[found.end() :], label), *((cell.text, cell) for cell in line.cells[at + 1 : at + 2])]
            text, cell = next(((text.strip(" :"), cell) for text, cell in beside if text.strip(" :")), ("", label))
            if _is_name(text):
                more = _column(cell.left, line, below)
                return [text, *(name for name in more[:1] if _RUNS_ON.match(name) or _RUNS_OFF.search(text))]
            # A heading over a list of accounts names their products.
            under = _column(label.left, line, [other for other in below if not any(c.has_cents for c in other.cells)])
            names = under[:1] + [name for name in under[1:2] if _RUNS_ON.match(name) or _RUNS_OFF.search(under[0])]
            return names if names and _is_name(names[0]) else []
    return []


def _column(left: float, line: PdfLine, others: list[PdfLine]) -> list[str]:
    """The texts that start at `left` in the lines that run on from one, upwards or downwards."""
    texts = []
    for other in others:
        if abs(other.gap_below(line)) > 2.3:
            break
        if at := next((at + 1 for at, cell in enumerate(other.cells) if abs(cell.left - left) < 0.6 * other.size), 0):
            texts.append(_run(other, at - 1))
            line = other
    return texts


def _run(line: PdfLine, at: int) -> str:
    """A cell with those close after it, since an address is often set with double spaces."""
    cells = line.cells[at : at + 1]
    for cell in line.cells[at + 1 :]:
        if cell.left - cells[-1].right > 2 * line.size:
            break
        cells.append(cell)
    return " ".join(cell.text for cell in cells)


def _address_block(line: PdfLine, at: int, lines: list[PdfLine]) -> tuple[list[str], str] | None:
    """The names and the address that end in this cell, if it is an address's last line."""
    if not _LAST_ADDRESS_LINE.search(last := _run(line, at)):
        return None
    block = [
        *_column(line.cells[at].left, line, lines[max(line.number - 14, 0) : line.number - 1][::-1])[:6][::-1],
        last,
    ]
    street = next(
        (index for index, text in enumerate(block) if _STREET.search(text) and not _COMPANY.search(text)), None
    )
    if street is None:
        return None
    names: list[str] = []
    for text in reversed(block[:street]):
        if _is_name(text):
            names.insert(0, text)
        elif not _ROLE.match(text):
            break
    return names, ", ".join(block[street:])


def _joined(names: list[str]) -> list[str]:
    """Join the lines of a name that wraps, such as a company and the trust that it acts for."""
    joined: list[str] = []
    for name in names:
        if joined and (_RUNS_ON.match(name) or _RUNS_OFF.search(joined[-1])):
            joined[-1] += f" {name}"
        else:
            joined.append(name)
    return joined
