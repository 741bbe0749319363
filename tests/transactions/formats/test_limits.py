import gzip
import io
import zipfile

import pytest

from transactions.formats import limits
from transactions.formats.readers import read
from transactions.formats.reading import ReadError

ZEROS = b"0" * 3 * limits.MB
ENTITIES = b'<?xml version="1.0"?><!DOCTYPE d [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><Document>&b;</Document>'


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


HOSTILE = {
    "gzip bomb": (lambda: gzip.compress(ZEROS), "once unpacked"),
    "zip bomb": (lambda: zipped("xl/workbook.xml", ZEROS), "once unpacked"),
    "huge line": (lambda: b"Date,Amount\n" + ZEROS, "in one line"),
    "endless lines": (lambda: b"Date,Amount" + b"\n" * (limits.FILE_LINES + 1), "lines"),
    "endless columns": (lambda: b"Date,Amount\n" + b"1," * 600, "columns"),
    "deep json": (lambda: b"[" * 100_000, "nesting"),
    "deep xml": (lambda: b"<Document>" * 1000, "nesting"),
    "xml entities": (lambda: ENTITIES, "entities"),
    "cut gzip": (lambda: gzip.compress(b"Date,Amount\n" * 99)[:-9], "damaged"),
    "zip of files": (lambda: zipped("a.csv", "Date,Amount"), "Unzip"),
    "photograph": (lambda: b"\xff\xd8\xff\xe0" + bytes(99), "picture is damaged"),
    "program": (lambda: b"\x7fELF" + bytes(99), "not text"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_input_past_a_limit_is_refused(name, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MB)
    make, cause = HOSTILE[name]

    with pytest.raises(ReadError, match=cause):
        read(make())
