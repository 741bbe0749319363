"""Reading a statement from a picture file: a photo, or a scan of one or more pages."""

from functools import partial

from PIL import Image

from transactions.formats.pdf.page import Page
from transactions.formats.reading import Options, Reading
from transactions.formats.scans.pictures import count_pages, render_picture
from transactions.formats.scans.read_scans import read_scanned
from transactions.formats.scans.scanned_page import Render


def read(data: bytes, options: Options) -> Reading:
    def render(number: int, longest_side: int) -> Image.Image:
        return render_picture(data, number, longest_side=longest_side, grey=True)

    numbers = range(1, count_pages(data) + 1)
    renders: dict[int, Render] = {number: partial(render, number) for number in numbers}
    blanks = [Page(number, [], (1, 0, 0, 0, 1, 0, 0, 0, 1)) for number in numbers]
    return read_scanned(blanks, renders, "picture", options).reading
