"""Texts as tf-idf vectors of hashed character n-grams.

A text's vector is the sum of its words', so each distinct word is cut up once, and its part in a score is exact.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import polars as pl
import torch
from scipy.sparse import csr_array

from ml.enrichment.text import WORD
from ml.features.hashing import Distinct, Floats, Indices, Keys, Strings, combine, keys_of, scramble, spread, starts_of
from ml.features.sparse import Matrix
from ml.features.vocabulary import Bags, Vocabulary, sparse_rows

TELLING = re.compile(r"[^\d#]{2}")
GRAM_LENGTHS = (3, 4, 5)
WHOLE_WORD_WEIGHT = 1.5
PAIR_WEIGHT = 1.5
# Unknown n-grams count this much in a text's length: a little, so that one chance match does not speak for it all.
UNKNOWN_SHARE = 0.2
STEMS, STEM_LENGTH = 4, 5
SKETCH_BITS, SKETCH_ROWS = 256, 4096


class Words:
    """The words of some distinct texts. `word` numbers each occurrence among the distinct `spellings`."""

    def __init__(self, texts: pl.Series) -> None:
        lists = texts.str.extract_all(WORD)
        self.sizes: Indices = lists.list.len().to_numpy().astype(np.int64)
        self.text: Indices = np.repeat(np.arange(len(texts)), self.sizes)
        flat = lists.explode().drop_nulls()
        keys = keys_of(flat)
        distinct = Distinct(keys)
        self.word: Indices = distinct.number
        spellings = flat.gather(distinct.place)
        self.spellings: list[str] = spellings.to_list()

        padded = Strings(" " + spellings + " ")
        self.grams = _grams(padded, distinct.keys)
        self.stems: Keys = padded.keys(padded.starts, (padded.lengths - 1).clip(max=STEM_LENGTH + 1))
        self.telling = np.fromiter((TELLING.search(word) is not None for word in self.spellings), bool)

        self.pair_start: Indices = np.flatnonzero(self.text[1:] == self.text[:-1])
        pair_keys = combine(keys[self.pair_start], keys[self.pair_start + 1])
        self.pairs = Bags(pair_keys, np.full(len(pair_keys), PAIR_WEIGHT, np.float32), (self.sizes - 1).clip(min=0))

    def vocabularies(self) -> dict[str, Vocabulary]:
        texts = len(self.sizes)
        return {
            "words": Vocabulary.of(self.grams, np.bincount(self.word), documents=texts),
            "word_pairs": Vocabulary.of(self.pairs, np.ones(texts, np.int64), documents=texts),
        }


@dataclass(frozen=True)
class Texts:
    """Distinct texts as one model sees them."""

    words: Words
    text_words: csr_array
    word_grams: csr_array
    text_pairs: csr_array
    novelty: Floats  # The share of the text's weight that lies on n-grams which the model has never met.
    known_words: Indices
    sketches: Keys  # Random hyperplane bits: the share that differ is the angle between two texts.
    stems: Keys  # How the text's rarest words start, for finding texts like it.

    @classmethod
    def of(cls, words: Words, vocabularies: dict[str, Vocabulary]) -> Self:
        grams, pairs = vocabularies["words"], vocabularies["word_pairs"]
        columns = grams.columns(words.grams.keys)
        values = words.grams.values * grams.rarity[columns]
        known = values * (columns > 0)

        def per_text(gram_values: Floats) -> Floats:
            per_word = np.bincount(words.grams.bag, gram_values, len(words.spellings))
            return np.bincount(words.text, per_word[words.word], len(words.sizes)).astype(np.float32)

        weight, known_weight = per_text(values**2).clip(min=1), per_text(known**2)
        scale = (known_weight + UNKNOWN_SHARE * (weight - known_weight)).clip(min=1) ** -0.5
        text_words = sparse_rows(scale[words.text], words.word, words.sizes, len(words.spellings))
        text_pairs = pairs.matrix(words.pairs)
        text_pairs.data *= pairs.rarity[text_pairs.indices] * scale[words.text[words.pair_start]]
        whole = columns[words.grams.sizes.cumsum() - 1]
        met = (whole > 0) & words.telling
        return cls(
            words=words,
            text_words=text_words,
            word_grams=sparse_rows(known, columns, words.grams.sizes, len(grams)),
            text_pairs=text_pairs,
            novelty=1 - known_weight / weight,
            known_words=np.bincount(words.text[met[words.word]], minlength=len(words.sizes)),
            sketches=_sketches(words, values, text_words),
            stems=_rarest_stems(words, grams.rarity[whole]),
        )


def distance(first: Keys, second: Keys) -> Floats:
    """One less the cosine between texts, row by row, from their sketches."""
    bits = np.bitwise_count(first ^ second)
    differing = sum(bits[:, part].astype(np.int16) for part in range(SKETCH_BITS // 64))
    by_bits = 1 - np.cos(np.linspace(0, np.pi, SKETCH_BITS + 1)).clip(min=0)
    distances: Floats = by_bits.astype(np.float32)[differing]
    return distances


def _grams(padded: Strings, whole_words: Keys) -> Bags:
    """Each word's n-grams, and then the word itself."""
    counts = [(padded.lengths - length + 1).clip(min=0) for length in GRAM_LENGTHS]
    sizes = np.sum(counts, axis=0) + 1
    keys, values = np.empty(sizes.sum(), np.uint64), np.ones(sizes.sum(), np.float32)
    filled = starts_of(sizes)
    for length, count in zip(GRAM_LENGTHS, counts, strict=True):
        word, start = spread(padded.starts, count)
        keys[start + (filled - padded.starts)[word]] = padded.keys(start, length)
        filled += count
    keys[filled], values[filled] = combine(whole_words, 0), WHOLE_WORD_WEIGHT
    return Bags(keys, values, sizes)


def _sketches(words: Words, gram_values: Floats, text_words: csr_array) -> Keys:
    rows = (words.grams.keys % np.uint64(SKETCH_ROWS)).astype(np.int64)
    word_rows = sparse_rows(gram_values, rows, words.grams.sizes, SKETCH_ROWS)
    sides = Matrix(text_words) @ (Matrix(word_rows) @ _hyperplanes())
    return np.packbits(sides.numpy() > 0, axis=1).view(np.uint64)


@cache
def _hyperplanes() -> torch.Tensor:
    noise = scramble(np.arange(1, SKETCH_ROWS * SKETCH_BITS // 8 + 1, dtype=np.uint64)).astype("<u8").view(np.int8)
    return torch.from_numpy(noise.reshape(SKETCH_ROWS, SKETCH_BITS) + np.float32(0.5))


def _rarest_stems(words: Words, rarity: Floats) -> Keys:
    order = np.argsort(words.text * 64.0 - (rarity * words.telling)[words.word], kind="stable")
    rank = np.arange(len(order)) - np.repeat(starts_of(words.sizes), words.sizes)
    kept = rank < STEMS
    stems = np.zeros((len(words.sizes), STEMS), np.uint64)
    stems[words.text[kept], rank[kept]] = (words.stems * words.telling)[words.word[order[kept]]]
    return stems
