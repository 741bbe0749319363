"""Handing back a file that somebody uploaded."""

from django.db.models.fields.files import FieldFile
from django.http import FileResponse


def download_response(file: FieldFile, filename: str) -> FileResponse:
    """Always an attachment, so that uploaded HTML cannot run as this site."""
    name = filename.rpartition("/")[2]
    return FileResponse(file.open("rb"), as_attachment=True, filename=name, content_type="application/octet-stream")
