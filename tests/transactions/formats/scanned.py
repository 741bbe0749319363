"""Imitating an office scanner and a phone's camera on the pages of a PDF."""

import io

import cv2
import numpy as np
import pypdfium2
from PIL import Image


def _pages(data, dpi):
    return [np.asarray(page.render(scale=dpi / 72).to_pil().convert("L")) for page in pypdfium2.PdfDocument(data)]


def _noisy(pixels, generator, blur, noise):
    blurred = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), blur)
    return Image.fromarray(np.clip(blurred + generator.normal(0, noise, pixels.shape), 0, 255).astype(np.uint8))


def scan(data, seed=0):
    """Each page at 200 dots an inch, up to 2 degrees askew and off centre, soft and grainy."""
    generator, pages = np.random.default_rng(seed), []
    for page in _pages(data, 200):
        size = page.shape[::-1]
        turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), generator.uniform(-2, 2), 1)
        turn[:, 2] += generator.uniform(-20, 20, 2)
        pages.append(_noisy(cv2.warpAffine(page, turn, size, borderValue=255) * 0.85 + 25, generator, 0.8, 7))
    return pages


def photograph(data, seed=0):
    """Each page curled, tilted and unevenly lit on a dark desk, at about 3 megapixels."""
    generator, pages = np.random.default_rng(seed), []
    for page in _pages(data, 200):
        height, width = page.shape
        ys, xs = np.mgrid[:height, :width].astype(np.float32)
        curl = generator.uniform(-22, 22) * np.sin(np.pi * xs / width) * (0.4 + ys / height)
        page = cv2.remap(page, xs, ys + curl.astype(np.float32), cv2.INTER_LINEAR, borderValue=255)
        corners = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
        seen = corners * 0.8 + np.float32((0.06 * width, 0.05 * height)) + generator.uniform(-90, 90, (4, 2))
        size = round(0.92 * width), round(0.9 * height)
        tilted = cv2.warpPerspective(page, cv2.getPerspectiveTransform(corners, np.float32(seen)), size, borderValue=70)
        light = cv2.resize(generator.uniform(0.55, 0.95, (4, 3)), size, interpolation=cv2.INTER_CUBIC)
        pages.append(_noisy((tilted * 0.85 + 35) * light, generator, 1.0, 5))
    return pages


def saved(pages, kind, **options):
    file = io.BytesIO()
    if len(pages) > 1:
        options |= {"save_all": True, "append_images": pages[1:]}
    pages[0].save(file, kind, **options)
    return file.getvalue()
