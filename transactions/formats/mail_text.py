"""A mail's headers and body as plain text."""

import email.policy
import html
import re
from contextlib import suppress
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from email.parser import BytesHeaderParser
from typing import cast

from transactions.formats.finalise import standard_text

MAX_HEADER_LENGTH = 2000
SHOWN_HEADERS = ("From", "To", "Date", "Subject")
_UNSEEN = re.compile(r"<(style|script|title)\b[^<>]*>[^<]*", re.IGNORECASE)
_LINE_END = re.compile(r"<(br|/p|/div|/tr|/li|/h\d)\b[^<>]*>", re.IGNORECASE)

# Python's parsers of addresses and dates fail on some malformed ones, which would lose the mail's files.
_headers = HeaderRegistry()
for _name in SHOWN_HEADERS:
    _headers.map_to_type(_name, UnstructuredHeader)  # type: ignore[arg-type]
MAIL_POLICY = email.policy.default.clone(header_factory=_headers)


def headers_of(data: bytes) -> dict[str, str]:
    """The first header of each lower-case name. A mail server puts its own above those that the sender wrote."""
    stated = reversed(list(BytesHeaderParser(policy=MAIL_POLICY).parsebytes(data).raw_items()))
    firsts = {name.lower(): value[:MAX_HEADER_LENGTH] for name, value in stated}
    return {name: storable(str(_headers("Subject", "".join(value.splitlines())))) for name, value in firsts.items()}


def storable(text: str) -> str:
    return standard_text(text.encode(errors="replace").decode())


def text_of(mail: EmailMessage) -> bytes:
    text = "".join(f"{name}: {mail[name]}\n" for name in SHOWN_HEADERS if mail[name]) + "\n"
    body = mail.get_body(("plain", "html"))
    if body is not None and not body.get_filename():
        content = cast(bytes, body.get_payload(decode=True))
        words = content.decode(errors="replace")
        with suppress(LookupError):
            words = content.decode(body.get_content_charset("utf-8"), errors="replace")
        text += _without_markup(words) if body.get_content_subtype() == "html" else words
    return text.encode(errors="replace")


def _without_markup(page: str) -> str:
    lines = _LINE_END.sub("\n", _UNSEEN.sub("", " ".join(page.split())))
    return html.unescape(re.sub(r"<[^<>]*>", "", lines))
