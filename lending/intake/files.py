"""The files that come with an application, a link or a mail."""

import io
from collections.abc import Sequence
from contextlib import suppress

from django.core.files.uploadedfile import UploadedFile

from core.errors import InputError
from transactions.formats import limits
from transactions.formats.packs import PackMember, open_files
from transactions.formats.readers import read
from transactions.formats.reading import ReadError
from transactions.formats.reading_effort import reading_effort
from transactions.imports.read_uploads import reader_settings
from transactions.imports.uploads import READ_AT_ONCE_S

FILES_TRIED_FOR_HOLDER = 3


def open_uploads(uploads: Sequence["UploadedFile[bytes]"], passwords: Sequence[str]) -> list[PackMember]:
    if sum(upload.size or 0 for upload in uploads) > limits.PACK_BYTES:
        raise InputError(f"The files are past the limit of {limits.PACK_BYTES // limits.MB} MB at a time.")
    return open_files([PackMember(str(upload.name), upload.read()) for upload in uploads], passwords)


def title_of(members: Sequence[PackMember], source: str) -> str:
    return f"{len(members)} file{'s' * (len(members) != 1)} {source}"


def first_holder(members: Sequence[PackMember], passwords: Sequence[str] = ()) -> str:
    """Whose the first few PDFs say they are. Scans and long files are too slow to read while somebody waits."""
    pdfs = (member.data for member in members if not member.error and b"%PDF-" in member.data[:1024])
    quick = (data for data in pdfs if reading_effort(io.BytesIO(data)).seconds <= READ_AT_ONCE_S)
    for _, data in zip(range(FILES_TRIED_FOR_HOLDER), quick, strict=False):
        with suppress(ReadError):
            if holders := read(data, passwords=passwords, **reader_settings()).holders:
                return holders[0][:200]
    return ""
