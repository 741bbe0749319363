"""ISO 20022 CAMT.053 statements of any version, and the CAMT.052 and CAMT.054 messages that share their entries."""

import re
from dataclasses import dataclass, field
from datetime import date
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl, Locator

from defusedxml import DefusedXmlException, sax

from transactions.formats import limits
from transactions.formats.amounts import parse_amount
from transactions.formats.currencies import currency_code
from transactions.formats.dates import date_candidates
from transactions.formats.reading import Options, ReadError, Reading
from transactions.formats.records import Records
from transactions.formats.text import join_distinct

_STATEMENTS = ("Stmt", "Rpt", "Ntfctn")
_UNBOOKED = {"PDNG": "pending", "FUTR": "pending", "INFO": "for information only"}


@dataclass
class _Block:
    """A statement, balance or entry: the texts inside it, by their path from it."""

    line: int
    depth: int
    texts: dict[str, list[str]] = field(default_factory=dict)

    def first(self, *paths: str) -> str | None:
        return next((self.texts[path][0] for path in paths if path in self.texts), None)

    def day(self, *paths: str) -> date | None:
        return date_candidates(self.first(*paths) or "").ymd

    def signed_amount(self) -> str | None:
        amount, mark = self.first("Amt"), (self.first("CdtDbtInd") or "").upper()
        if mark not in ("CRDT", "DBIT"):
            raise ReadError("CdtDbtInd does not say whether the money went in or out.", self.line)
        # A reversal needs no more: its indicator already gives the way that the money moved this time.
        return f"-{amount.lstrip('+-')}" if amount and mark == "DBIT" else amount


class _Handler(ContentHandler):
    """Keeps one entry at a time, so memory does not grow with the document's tree."""

    def __init__(self, records: Records) -> None:
        super().__init__()
        self.records = records
        self.path: list[str] = []
        self.blocks: list[_Block] = []
        self.text: list[str] = []

    def setDocumentLocator(self, locator: Locator) -> None:  # noqa: N802
        self.locator = locator

    def startElement(self, name: str, attrs: AttributesImpl) -> None:  # noqa: N802
        name = name.rpartition(":")[2]
        self.path.append(name)
        self.text = []
        limits.at_most(len(self.path), limits.NESTING, "levels of nesting")
        if name in _STATEMENTS and not self.blocks:
            self.records.begin()
        elif not (name in ("Bal", "Ntry") and len(self.blocks) == 1):
            if "Ccy" in attrs:
                self._keep(attrs["Ccy"], suffix="@Ccy")
            return
        self.blocks.append(_Block(self.locator.getLineNumber() or 1, len(self.path)))

    def characters(self, content: str) -> None:
        self.text.append(content)

    def endElement(self, name: str) -> None:  # noqa: N802
        if self.blocks and self.blocks[-1].depth == len(self.path):
            ending = {"Ntry": self._entry, "Bal": self._balance}.get(self.path[-1], self._statement)
            ending(self.blocks.pop())
        else:
            self._keep("".join(self.text).strip())
        self.text = []
        self.path.pop()

    def _keep(self, text: str, suffix: str = "") -> None:
        if text and self.blocks:
            block = self.blocks[-1]
            block.texts.setdefault("/".join(self.path[block.depth :]) + suffix, []).append(text)

    def _entry(self, entry: _Block) -> None:
        if reason := _UNBOOKED.get((entry.first("Sts", "Sts/Cd") or "").upper()):
            self.records.skip(entry.line, reason)
            return
        amount = entry.signed_amount()
        party = "Cdtr" if (amount or "").startswith("-") else "Dbtr"
        paths = (
            f"RltdPties/{party}/Nm",
            f"RltdPties/{party}/Pty/Nm",
            "RmtInf/Ustrd",
            "RmtInf/Strd/CdtrRefInf/Ref",
            "AddtlTxInf",
        )
        details = [text for path in paths for text in entry.texts.get(f"NtryDtls/TxDtls/{path}", [])[:4]]
        self.records.add(
            entry.line,
            date=entry.first("BookgDt/Dt", "BookgDt/DtTm", "BookgDt", "ValDt/Dt", "ValDt/DtTm", "ValDt"),
            amount=amount,
            description=join_distinct([*details, entry.first("AddtlNtryInf")]),
            currency=currency_code(entry.first("Amt@Ccy")),
            bank_id=entry.first("AcctSvcrRef", "NtryRef"),
        )

    def _balance(self, balance: _Block) -> None:
        code = balance.first("Tp/CdOrPrtry/Cd", "Tp/Cd")
        statement = self.records.statements[-1]
        currency, day = currency_code(balance.first("Amt@Ccy")), balance.day("Dt/Dt", "Dt/DtTm")
        if code == "OPBD" or (code == "PRCD" and statement.summary.opening is None):
            self.records.state(opening=parse_amount(balance.signed_amount() or "", "."), start=day, currency=currency)
            statement.opening_line = balance.line
        elif code == "CLBD":
            self.records.state(closing=parse_amount(balance.signed_amount() or "", "."), end=day, currency=currency)
            statement.closing_line = balance.line

    def _statement(self, statement: _Block) -> None:
        known = self.records.statements[-1].summary
        last_row = self.records.rows[-1] if self.records.rows else {}
        self.records.state(
            account=statement.first("Acct/Id/IBAN", "Acct/Id/Othr/Id", "Acct/Id/BBAN", "Acct/Id/PrtryAcct/Id"),
            name=statement.first("Acct/Nm", "Acct/Ownr/Nm"),
            bank=statement.first(*(f"Acct/Svcr/FinInstnId/{tag}" for tag in ("Nm", "BIC", "BICFI"))),
            currency=known.currency or currency_code(statement.first("Acct/Ccy")) or last_row.get("currency"),
            start=statement.day("FrToDt/FrDtTm") or known.start,
            end=statement.day("FrToDt/ToDtTm") or known.end,
        )


def read(data: bytes, options: Options) -> Reading:
    limits.check_document(data, marks=b"<")
    # XML allows no blank lines before its declaration. Moving them after it keeps the line numbers right.
    data = re.sub(rb"\A([^\s<]{0,3})(\s+)(<\?xml[^>\n]*>)", rb"\1\3\2", data)
    records = Records("camt053", options)
    handler = _Handler(records)
    try:
        sax.parseString(data, handler, forbid_dtd=True)
    except DefusedXmlException:
        raise ReadError("The XML declares its own entities or document type, which no statement does.") from None
    except SAXParseException as error:
        cause = f"the XML is malformed or cut short, or is not in the encoding that it declares ({error.getMessage()})."
        raise ReadError(cause, error.getLineNumber()) from None
    except (LookupError, ValueError):
        if handler.path:  # Past the declaration, these are not the parser's errors.
            raise
        raise ReadError("The XML declares an encoding that cannot be read. Ask for the file in UTF-8.") from None
    if not records.statements:
        raise ReadError("The XML holds no CAMT.053 statement.")
    return records.finish(mark=".")
