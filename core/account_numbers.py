"""Whether two account numbers are the same. Nothing here imports Django."""

import re

from core.text import compact

MIN_DIGITS = 4
# With fewer digits than this left, leading zeros are part of the number and not padding.
MIN_UNPADDED_DIGITS = 6


def visible_digits(number: str) -> str:
    """The digits after any mask: "4564 xxxx xxxx 1234" gives "1234"."""
    return re.sub(r"\D", "", re.split("[xX*]{2,}", number)[-1])


def same_number(one: str, other: str) -> bool:
    """Whether the numbers are equal but for punctuation, or one is the last four or more digits of the other.

    Banks write a number with or without its BSB, pad it with zeros, or show only its last digits.
    """
    if compact(one) == compact(other) != "":
        return True
    shorter, longer = sorted((visible_digits(one), visible_digits(other)), key=len)
    if len(shorter) < len(longer):
        shorter = re.sub(rf"^0+(?=\d{{{MIN_UNPADDED_DIGITS}}})", "", shorter)
    return len(shorter) >= MIN_DIGITS and longer.endswith(shorter)
