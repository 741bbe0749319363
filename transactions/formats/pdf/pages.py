"""Extracting a PDF's text as lines of positioned words, and any signs that the file was edited."""

import base64
import io
import logging
import re
import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import pdfplumber
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdftypes import resolve1
from pdfplumber.utils.text import extract_words

from transactions.formats import limits
from transactions.formats.reading import ReadError

# The libraries log each oddity of a font or colour, and none of them touches the text.
for _name in ("pdfminer", "pdfplumber"):
    logging.getLogger(_name).setLevel(logging.ERROR)

_EDITORS = re.compile(
    r"(?i)sejda|ilovepdf|smallpdf|pdfescape|pdffiller|photoshop|illustrator|inkscape|canva\b|phantompdf"
    r"|nitro|pdfelement"
    r"|pdf.?xchange editor|pdf editor|pdf expert|acrobat pro|dochub|soda pdf|draw$"
)
_SCANNED = (
    "The PDF is scanned or photographed, and holds no text. Ask the customer for the statement "
    "as they download it from their online banking: CSV, OFX or the bank's own PDF."
)


class Word(NamedTuple):
    text: str
    left: float
    right: float


@dataclass(frozen=True)
class PdfLine:
    """`number` counts the lines of text from the top of the first page."""

    number: int
    page: int
    top: float
    height: float
    words: list[Word]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    def phrases(self) -> list[Word]:
        """The words, joined wherever the gap between them is an ordinary space."""
        phrases = self.words[:1]
        for word in self.words[1:]:
            last = phrases[-1]
            if word.left - last.right < 0.65 * self.height:
                phrases[-1] = Word(f"{last.text} {word.text}", last.left, word.right)
            else:
                phrases.append(word)
        return phrases


def read_lines(data: bytes) -> tuple[list[PdfLine], list[str]]:
    """The text, and what suggests that the file was edited."""
    limits.at_most_bytes(len(data), limits.DOCUMENT_BYTES, "for a PDF")
    _check_streams(data)
    lines: list[PdfLine] = []
    try:
        with pdfplumber.open(io.BytesIO(data)) as pdf:
            limits.at_most(resolve1(resolve1(pdf.doc.catalog["Pages"]).get("Count", 0)), limits.PDF_PAGES, "pages")
            limits.at_most(len(pdf.pages), limits.PDF_PAGES, "pages")
            edits = _signs_of_editing(data, pdf.metadata)
            for page in pdf.pages:
                drawn = sum(len(resolve1(stream).get_data()) for stream in page.page_obj.contents)
                limits.at_most_bytes(drawn, limits.PDF_PAGE_BYTES, "of drawing on one page")
                lines += _page_lines(page, first=len(lines) + 1)
                page.close()
    except ReadError:
        raise
    except Exception as error:  # A damaged PDF can fail anywhere in the library, with any error.
        if any(isinstance(cause, PDFEncryptionError) for cause in (error, *error.args)):
            raise ReadError("The PDF is locked with a password. Ask the customer for a copy without one.") from None
        raise ReadError("The PDF is damaged or cut short.") from None
    if sum(len(line.words) for line in lines) < 5:
        raise ReadError(_SCANNED)
    if sum("(cid:" in line.text for line in lines) > len(lines) / 2:
        raise ReadError("The PDF's fonts hide its text. Ask the customer for the statement as CSV or OFX.")
    return lines, edits


def _page_lines(page: Any, *, first: int) -> list[PdfLine]:
    seen = set()

    def is_unique_and_horizontal(item: dict[str, Any]) -> bool:
        """Some banks print bold by printing twice, and margins and watermarks run at an angle."""
        if (
            item["object_type"] != "char"
            or not item["upright"]
            or abs(item["matrix"][1]) > 0.2 * abs(item["matrix"][0])
        ):
            return False
        place = (item["text"], round(item["x0"]), round(item["top"]))
        is_new = place not in seen
        seen.add(place)
        return is_new

    chars = list(filter(is_unique_and_horizontal, page.chars))
    words = sorted(extract_words(chars, x_tolerance_ratio=0.18), key=lambda word: word["top"] + word["bottom"])
    rows: list[list[dict[str, Any]]] = []
    for word in words:
        lead = rows[-1][0] if rows else None
        if lead and (word["top"] + word["bottom"] - lead["top"] - lead["bottom"]) / 2 < 0.45 * min(
            word["height"], lead["height"]
        ):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [
        PdfLine(number, page.page_number, row[0]["top"], max(row[0]["height"], 1), _words_of(row))
        for number, row in enumerate(rows, start=first)
    ]


def _words_of(row: list[dict[str, Any]]) -> list[Word]:
    # Leaders are the dots that guide the eye from a description to its amount.
    words = (Word(re.sub(r"\.{3,}|_{3,}", "", word["text"]), word["x0"], word["x1"]) for word in row)
    return sorted((word for word in words if word.text), key=lambda word: word.left) or [Word("", 0, 0)]


def _check_streams(data: bytes) -> None:
    """Refuse a decompression bomb. The library would inflate each stream whole, so they are measured first."""
    limit, total = limits.unpacked_limit(len(data), limits.FILE_BYTES), 0
    for part in data.split(b"endstream")[:-1]:
        opening = re.search(rb">>\s{0,9}stream\r?\n?", part)
        stream = part[opening.end() :] if opening else b""
        try:
            if stream.rstrip().endswith(b"~>"):
                stream = base64.a85decode(stream.strip(), adobe=True)
            for _ in range(4):
                unpacker = zlib.decompressobj()
                kept: list[bytes] = []
                while stream and (block := unpacker.decompress(stream, limits.MB)):
                    total += len(block)
                    limits.at_most_bytes(total, limit, "once unpacked")
                    # 0x78 begins a stream that was packed twice.
                    kept += [block] if kept or block.startswith(b"x") else []
                    stream = unpacker.unconsumed_tail
                stream = b"".join(kept)
        except (zlib.error, ValueError):
            continue


def _signs_of_editing(data: bytes, metadata: dict[str, Any]) -> list[str]:
    signs = []
    # Linearising, signing and hybrid indexes each add an end marker of their own.
    expected = 1 + (b"/Linearized" in data[:2048]) + (b"/XRefStm" in data) + data.count(b"/ByteRange")
    if data.count(b"%%EOF") > expected:
        signs.append("it was saved again with changes")
    created, modified = (re.sub(r"\D", "", str(metadata.get(key, "")))[:8] for key in ("CreationDate", "ModDate"))
    if created and modified and int(modified) > int(created) + 1:
        signs.append("it was modified days after it was made")
    if tool := next(
        (name for key in ("Producer", "Creator") if _EDITORS.search(name := str(metadata.get(key, "")))), None
    ):
        signs.append(f"it passed through {''.join(filter(str.isprintable, tool[:60]))}")
    if re.search(rb"/Subtype\s*/FreeText", data):
        signs.append("text was typed over a page")
    return signs
