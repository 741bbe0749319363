"""Reading published registers into frames of `name`, `abn`, `licence`, `detail` and `is_current`."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from itertools import islice
from typing import IO
from xml.etree.ElementTree import Element, ParseError

import polars as pl
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from core.errors import InputError
from transactions.formats import limits
from transactions.formats.tables import read_table

SCHEMA = {"name": pl.String, "abn": pl.String, "licence": pl.String, "detail": pl.String, "is_current": pl.Boolean}
NAMES_PER_BATCH = 100_000
# The published extract unpacks to about 13 GB, in two archives.
EXTRACT_BYTES = 64 * 1024 * limits.MB
ELEMENTS_IN_A_RECORD = 200_000
HEADINGS = {
    "name": (
        *("name", "trading name", "business name", "legal name", "entity name", "company name", "provider"),
        *("licensee", "licensee name", "licence holder", "license holder", "bn name", "cred lic name"),
        "cred lic bn",
    ),
    "abn": ("abn", "bn abn", "cred lic abn acn"),
    "licence": (
        *("licence number", "license number", "licence no", "license no", "licence", "registration number"),
        "cred lic num",
    ),
    "detail": ("licence class type", "licence class", "licence type", "licensing authority", "class"),
    "status": ("status", "licence status", "bn status", "cred lic status"),
    # ASIC keeps a row for each former name of a company, and only those rows give its current one.
    "renamed": ("current name",),
}
LAPSED = (
    r"(?i)cancel|expire|suspend|de-?regist|unregist|revoke|surrender|inactive|lapse|cease|dissolv|liquidat|struck"
    r"|^(not|non|no longer)\b"
    # ASIC's codes: deregistered, in external administration, being struck off, not active, and so on.
    r"|^(DRGD|EXAD|SOFF|NOAC|NRGD|CNCL|DISS|SUSP|CANC)$"
)


def read_name_table(data: bytes) -> pl.DataFrame:
    """One row for each name in each of the table's name columns, such as a trading name and a licence holder."""
    table = read_table(data, text=[heading for headings in HEADINGS.values() for heading in headings])
    names = [heading for heading in HEADINGS["name"] if heading in table]
    if not names:
        raise InputError("The table has no column of names. Head one “Name”, “Trading name” or “Licensee name”.")

    def column(field: str) -> pl.Expr:
        return pl.coalesce(*(heading for heading in HEADINGS[field] if heading in table), pl.lit(""))

    abn = column("abn").str.replace_all("[^0-9]", "")
    rest = {
        "abn": pl.when(abn.str.len_bytes() == 11).then(abn).otherwise(pl.lit("")),
        "licence": column("licence"),
        "detail": column("detail"),
        "is_current": ~column("status").str.contains(LAPSED) & (column("renamed") == ""),
    }
    rows = pl.concat(table.with_columns(name=heading, **rest).select(*SCHEMA) for heading in names)
    rows = rows.with_columns(pl.col("name").str.split("~")).explode("name")  # ASIC lists several in one cell.
    tidied = pl.col(pl.String).str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars()
    return rows.with_columns(tidied).filter(pl.col("name") != "").unique(maintain_order=True)


def read_abn_extract(file: IO[bytes], *, size: int, on_date: Callable[[date], object]) -> Iterator[pl.DataFrame]:
    """Stream the Australian Business Register's bulk extract: one of its XML files, or a zip of them.

    `on_date` is told the day on which each file was extracted.
    """
    names = (name for xml in _xml_files(file, size=size) for name in _names_in(xml, on_date))
    try:
        while batch := list(islice(names, NAMES_PER_BATCH)):
            yield pl.DataFrame(batch, schema=SCHEMA, orient="row")
    except (ParseError, DefusedXmlException) as error:
        raise InputError(f"The extract is not readable XML: {error}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"The zip file cannot be unpacked: {error}.") from None


def _xml_files(file: IO[bytes], *, size: int) -> Iterator[IO[bytes]]:
    is_zip = file.read(2) == b"PK"
    file.seek(0)
    if not is_zip:
        yield file
        return
    with zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if member.filename.lower().endswith(".xml")]
        unpacked = sum(member.file_size for member in members)
        limits.at_most_bytes(unpacked, limits.unpacked_limit(size, EXTRACT_BYTES), "unpacked")
        if any(member.flag_bits & 1 for member in members):
            raise InputError("The zip file needs a password.")
        for member in members:
            with archive.open(member) as xml:
                yield xml


def _names_in(xml: IO[bytes], on_date: Callable[[date], object]) -> Iterator[tuple[str, str, str, str, bool]]:
    events = iterparse(xml, events=("start", "end"))
    _, root = next(events)
    if root.tag != "Transfer":
        raise InputError("This is not the ABN bulk extract, whose outer element is “Transfer”.")
    held = 0
    for event, element in events:
        held += 1
        if event == "end" and element.tag == "ABR":
            yield from _names_of(element)
            root.clear()
            held = 0
        elif event == "end" and element.tag == "ExtractTime":
            with suppress(ValueError):
                on_date(date.fromisoformat((element.text or "").strip()[:10]))
        elif held > 2 * ELEMENTS_IN_A_RECORD:
            limits.at_most(held, ELEMENTS_IN_A_RECORD, "elements in one record")


def _names_of(record: Element) -> Iterator[tuple[str, str, str, str, bool]]:
    abn = record.find("ABN")
    if abn is None or len(number := (abn.text or "").strip()) != 11:
        return
    parts = (part for tag in ("GivenName", "FamilyName") for part in record.iter(tag))
    person = " ".join(part.text or "" for part in parts)
    names = [person, *(name.text for name in record.iter("NonIndividualNameText"))]
    detail = record.findtext("EntityType/EntityTypeText", "")
    for name in dict.fromkeys(filter(None, names)):
        yield name, number, "", detail, abn.get("status") == "ACT"
