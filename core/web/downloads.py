"""Handing back a file that somebody uploaded."""

import io

from django.core.files import File
from django.http import FileResponse


def download_response(file: "File[bytes] | io.BytesIO", filename: str) -> FileResponse:
    """Always an attachment, so that uploaded HTML cannot run as this site."""
    name = filename.rpartition("/")[2]
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/octet-stream")
