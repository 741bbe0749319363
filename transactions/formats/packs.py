"""Opening a pack, which is a zip or a mail. Nothing is written to disk, so a member's path is just a name."""

import email
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from email.message import EmailMessage
from pathlib import PurePosixPath
from typing import IO, NamedTuple, cast

from transactions.formats import aes_zip, limits
from transactions.formats.mail_text import MAIL_POLICY, storable, text_of
from transactions.formats.notes import is_note
from transactions.formats.photo_sets import join_photos
from transactions.formats.readers import is_photo
from transactions.formats.reading import NoStatementFound, PasswordNeeded, ReadError, RowsNotFound

MAIL_TEXT_NAME = "Mail.txt"

_ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
_OFFICE_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}
# For a zip whose list of files cannot be read. The first one's name follows a header of 30 bytes.
_OFFICE_START = re.compile(rb"(?s).{30}(\[Content_Types]|_rels/|docProps/|xl/|mimetype)")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)
_DAMAGED = "It is damaged in the zip."
_IS_ENCRYPTED = 0x1
_HEAD_BYTES = 2**16
_MAIL_HEADERS = re.compile(rb"(?:From .*\n)?(?:[\w.-]+:.*\n(?:[ \t]+\S.*\n)*)+")
_LITTER = re.compile(r"(^|/)(__MACOSX/|\._|~\$|(\.DS_Store|Thumbs\.db|desktop\.ini|smime\.p7s)$)", re.IGNORECASE)
_NUMBERING = re.compile(r"[\W\d_]+")
# A logo in a mail's signature is smaller than any legible picture of a page.
_LOGO_BYTES = 30_000
_NOTES = {".txt", ".md"}
_PROSE = {*_NOTES, ".doc", ".docx", ".odt", ".rtf", ".pages", ".pptx", ".htm", ".html", ".vcf", ".ics"}


class PackMember(NamedTuple):
    """A file in a pack, under a name such as "2026/May.pdf". One with an `error` is not to be read as a statement."""

    name: str
    data: bytes
    error: ReadError | None = None


def is_pack(file: IO[bytes]) -> bool:
    """Whether the file is a mail, or a zip other than a workbook or an office document. It is left at its start."""
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    try:
        if not head.startswith(_ZIP_MAGICS):
            return _is_mail(head)
        with suppress(ReadError):
            return _OFFICE_PARTS.isdisjoint(_open_zip(head + file.read(limits.DOCUMENT_BYTES)).namelist())
        return not _OFFICE_START.match(head)
    finally:
        file.seek(0)


def open_pack(file: IO[bytes], passwords: Sequence[str] = ()) -> list[PackMember]:
    """The files of a pack, and of the packs inside it. A pack that is past a limit raises `ReadError`."""
    limits.at_most_bytes(file.seek(0, io.SEEK_END), limits.PACK_BYTES, "for a zip or a mail")
    file.seek(0)
    members = list(_Opener(passwords).members_of(file.read(), depth=1))
    if not members:
        raise ReadError("The zip holds no files.")
    return with_photos_joined(members)


def open_files(files: Sequence[PackMember], passwords: Sequence[str] = ()) -> list[PackMember]:
    """Files that were sent together, with any packs among them opened. Together they have one pack's limits."""
    opener = _Opener(passwords)
    opener.count([len(file.data) for file in files])
    return with_photos_joined(list(opener.opened(files, depth=0)))


def split_mail(data: bytes) -> list[PackMember]:
    """A mail's text, and then its attachments, which are not opened."""
    return list(_Opener(()).detach(data))


def with_photos_joined(members: list[PackMember]) -> list[PackMember]:
    """Photos in one folder whose names differ only in their numbers become one file, as its pages in that order."""
    series: dict[str | int, list[PackMember]] = {}
    for at, member in enumerate(members):
        key = _NUMBERING.sub("", PurePosixPath(member.name).stem.lower())
        is_page = not member.error and is_photo(member.data)
        series.setdefault(f"{PurePosixPath(member.name).parent}/{key}" if is_page else at, []).append(member)
    return [member for photos in series.values() for member in _joined(photos)]


def _joined(photos: list[PackMember]) -> list[PackMember]:
    is_too_large = sum(len(photo.data) for photo in photos) > limits.DOCUMENT_BYTES - limits.MB
    if not 1 < len(photos) <= limits.SCANNED_PAGES or is_too_large:
        return photos
    ordered = sorted(photos, key=lambda photo: [int(number) for number in re.findall(r"\d{1,30}", photo.name)])
    data = join_photos(
        (f"{at:03} {PurePosixPath(one.name).name[-200:]}", one.data) for at, one in enumerate(ordered, 1)
    )
    return [PackMember(f"{ordered[0].name} and {len(photos) - 1} more.zip", data)]


def is_document(name: str, error: Exception) -> bool:
    """Whether a file that `error` refused is a letter or the like, and not a statement with a fault."""
    if isinstance(error, RowsNotFound | PasswordNeeded):
        return False
    is_prose = PurePosixPath(name).suffix.lower() in _PROSE and isinstance(error, ReadError) and error.line is None
    return isinstance(error, NoStatementFound) or is_prose


def _refusal_as_note(name: str, data: bytes) -> NoStatementFound | None:
    if PurePosixPath(name).suffix.lower() in _NOTES and is_note(data):
        return NoStatementFound("It is a note, with no rows of dates and amounts.")
    return None


def _open_zip(data: bytes) -> zipfile.ZipFile:
    limits.at_most(data.count(b"PK\x01\x02"), 20 * limits.PACK_FILES, "entries in a zip")
    try:
        return zipfile.ZipFile(io.BytesIO(data))
    except _ZIP_ERRORS:
        raise ReadError("The zip is damaged or cut short.") from None


def _is_mail(head: bytes) -> bool:
    headers = _MAIL_HEADERS.match(head.removeprefix(b"\xef\xbb\xbf"))
    names = set(re.findall(rb"(?m)^([\w-]+):", headers[0].lower())) if headers else set()
    # A table may begin with "From:", "To:" and "Date:" lines too.
    return bool(names & {b"mime-version", b"message-id", b"received", b"content-type"}) and len(names) > 1


class _Opener:
    """Counts files and bytes across every level, so that nesting gains a decompression bomb nothing."""

    def __init__(self, passwords: Sequence[str]) -> None:
        self.passwords, self.files, self.size, self.encrypted_size = passwords, 0, 0, 0

    def members_of(self, data: bytes, *, depth: int) -> Iterator[PackMember]:
        limits.at_most(depth, limits.PACK_NESTING, "levels of zips and mails inside one another")
        return self.opened(self._unzip(data) if data.startswith(_ZIP_MAGICS) else self.detach(data), depth=depth)

    def opened(self, members: Iterable[PackMember], *, depth: int) -> Iterator[PackMember]:
        for member in members:
            name = storable(member.name) or "Unnamed"
            if member.error or not is_pack(io.BytesIO(member.data)):
                yield PackMember(name, member.data, member.error or _refusal_as_note(name, member.data))
                continue
            try:
                inner = list(self.members_of(member.data, depth=depth + 1))
            except ReadError as error:
                yield PackMember(name, member.data, error)
            else:
                yield from (one._replace(name=f"{name}/{one.name}") for one in inner)

    def count(self, sizes: list[int]) -> None:
        limits.at_most(self.files + len(sizes), limits.PACK_FILES, "files in a zip or a mail")
        limits.at_most_bytes(self.size + sum(sizes), limits.PACK_BYTES, "once unpacked")
        self.files, self.size = self.files + len(sizes), self.size + sum(sizes)

    def _unzip(self, data: bytes) -> Iterator[PackMember]:
        archive = _open_zip(data)
        named = [(entry.filename.replace("\\", "/"), entry) for entry in archive.infolist()]
        wanted = [(name, entry) for name, entry in named if not (name.endswith("/") or _LITTER.search(name))]
        self.count([entry.file_size for _, entry in wanted])
        for name, entry in sorted(wanted, key=lambda pair: pair[0]):
            try:
                yield PackMember(name, self._extract(data, archive, entry))
            except PasswordNeeded:
                raise
            except ReadError as error:
                yield PackMember(name, b"", error)

    def _extract(self, data: bytes, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
        # Python bounds the output of no other method.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, aes_zip.METHOD):
            raise ReadError("It is packed with a rare method. Unzip it, and send the file itself.")
        is_aes, is_encrypted = entry.compress_type == aes_zip.METHOD, entry.flag_bits & _IS_ENCRYPTED
        if is_encrypted and not is_aes:  # Python decrypts the older scheme a byte at a time.
            self.encrypted_size += entry.compress_size
            limits.at_most_bytes(self.encrypted_size, limits.LOCKED_ZIP_BYTES, "for a locked zip")
        for password in map(str.encode, self.passwords if is_encrypted else [""]):
            if not is_aes:
                with suppress(RuntimeError, *_ZIP_ERRORS), archive.open(entry, pwd=password) as file:
                    return file.read(entry.file_size + 1)  # With no size, a lying entry would be inflated whole.
                continue
            try:
                if (content := aes_zip.read_entry(data, entry, password)) is not None:
                    return content
            except _ZIP_ERRORS:
                raise ReadError(_DAMAGED) from None
        if is_encrypted:
            cause = "no password that was given opens it" if self.passwords else "needs its password"
            raise PasswordNeeded(f"The zip is locked, and {cause}.")
        raise ReadError(_DAMAGED)

    def detach(self, data: bytes) -> Iterator[PackMember]:
        limits.at_most_bytes(len(data), limits.DOCUMENT_BYTES, "for a mail")
        limits.at_most(data.count(b"\n"), limits.MAIL_LINES, "lines in a mail")
        limits.at_most(data.lower().count(b"\ncontent-type:"), 2 * limits.PACK_FILES, "parts in a mail")
        limits.at_most(data.lower().count(b"boundary="), limits.NESTING, "groups of parts in a mail")
        try:
            mail = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=MAIL_POLICY)
            members = [
                PackMember(MAIL_TEXT_NAME, text_of(mail), NoStatementFound("It is the text of the mail.")),
                *_attachments(mail),
            ]
        except (RecursionError, ValueError, LookupError, AttributeError):
            raise ReadError("The mail is damaged.") from None
        self.count([len(member.data) for member in members])
        yield from members


def _attachments(mail: EmailMessage) -> Iterator[PackMember]:
    """Those of a forwarded mail too."""
    for number, part in enumerate((part for part in mail.walk() if not part.is_multipart()), start=1):
        name, kind = part.get_filename(), part.get_content_type()
        if not name and kind in ("text/plain", "text/html") and not part.is_attachment():
            continue
        data = cast(bytes, part.get_payload(decode=True))
        is_logo = kind.startswith("image/") and part["Content-ID"] and len(data) < _LOGO_BYTES
        if not is_logo and not _LITTER.search(name or ""):
            yield PackMember(name or f"Attachment {number}", data)
