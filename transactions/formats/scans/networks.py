"""The two PP-OCR networks that come in the rapidocr wheel: one finds lines of text, and the other reads them.

They are run directly. That needs no network, reads only Latin letters, and gives each character's position.
"""

import os
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

Grey = NDArray[np.uint8]

LINE_HEIGHT = 48
_MOST_THREADS = 4
_SYMBOLS = "£€¥•\u2013\u2019\u2212"


class Character(NamedTuple):
    """`position` is the share of the line's width before the character's centre."""

    text: str
    position: float
    confidence: float


def text_probability(image: Grey) -> NDArray[np.float32]:
    """For each pixel, the chance that it is in the core of a line of text. Both sides must be multiples of 32."""
    probability: NDArray[np.float32] = _run("det", image)[0]
    return probability


def read_line(image: Grey) -> list[Character]:
    """The characters in a picture of one line, of shape (LINE_HEIGHT, width), by greedy CTC decoding."""
    classes, alphabet = _alphabet()
    scores = _run("rec", image)[:, classes]
    best = scores.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    return [
        Character(alphabet[best[start]], (start + end) / 2 / len(best), float(scores[start:end, best[start]].max()))
        for start, end in zip(starts.tolist(), [*starts[1:].tolist(), len(best)], strict=True)
        if best[start]
    ]


def _run(name: str, image: Grey) -> NDArray[np.float32]:
    batch = cv2.dnn.blobFromImage(cv2.cvtColor(image, cv2.COLOR_GRAY2RGB), 1 / 127.5, mean=(127.5, 127.5, 127.5))
    output: NDArray[np.float32] = _session(name).run(None, {"x": batch})[0][0]
    return output


@cache
def _session(name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(os.cpu_count() or 1, _MOST_THREADS)
    options.enable_cpu_mem_arena = False  # A worker would otherwise keep its largest page's memory.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    model = files("rapidocr") / "models" / f"PP-OCRv6_{name}_small.onnx"
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


@cache
def _alphabet() -> tuple[NDArray[np.intp], list[str]]:
    """The network's classes that a statement may hold, and their characters. Class 0 is CTC's blank."""
    known = ["", *_session("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
    wanted = [
        at
        for at, text in enumerate(known)
        if text.isascii() or text in _SYMBOLS or ("À" <= text <= "ž" and text.isalpha())
    ]
    return np.array(wanted), [known[at] for at in wanted]
