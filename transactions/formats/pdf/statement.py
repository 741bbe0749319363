"""Reading a statement from a PDF."""

from dataclasses import replace

from transactions.formats.pdf.document import read_content
from transactions.formats.pdf.forgery import find_forgery_signs
from transactions.formats.pdf.page_reader import read_pages
from transactions.formats.reading import Options, ReadError, Reading


def read(data: bytes, options: Options) -> Reading:
    content = read_content(data, options.passwords)
    if sum(len(page.words) for page in content.pages) < 5:
        raise ReadError(
            "The PDF is scanned or photographed, and holds no text. Ask the customer for the bank's own PDF."
        )
    reading = read_pages(content.pages, "pdf", options).reading
    signs = find_forgery_signs(data, content)
    if reading.source:
        reading.source = replace(reading.source, producer=content.metadata["Producer"], forgery_signs=signs)
    if signs:
        reading.edited = True
        reading.warnings.append(
            f"The PDF may have been edited: {'; '.join(dict.fromkeys(sign.text for sign in signs))}."
        )
    return reading
