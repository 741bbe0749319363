"""Whether the holder that a statement prints is its customer, or one of its owners."""

import re
from difflib import SequenceMatcher
from string import digits

from core.text import fold_words
from transactions.ledger.models import Customer

_LEGAL_FORM = re.compile(r"\b(pty|proprietary|ltd|limited|p l|inc|incorporated|llc|plc|nl)\b")
_FILLER = re.compile(r"\b(the|and|mr|mrs|ms|miss|mx|dr|prof|trustees? for|directors?|secretary|manager)\b")
_BETWEEN_NAMES = re.compile(r"\b(?:t as?|trading as|atf|itf|a t f|as trustees? (?:for|of)|in trust for|abn|acn)\b")
# Banks cut a long name short, and a scan may misread a letter or two of it.
SHORTEST_CUT_NAME = 18
SIMILARITY = 0.93


def names_customer(holders: list[str], customer: Customer) -> bool:
    """True too where a statement names nobody. One holder is enough, since a joint account has others."""
    printed = [name for holder in holders for name in _names_in(holder)]
    own = [name for text in (customer.name, customer.trading_name, *customer.owner_names) for name in _names_in(text)]
    people = [fold_words(name) for name in (*customer.owner_names, customer.name)]
    return (
        not printed
        or any(_same_name(one, other) for one in printed for other in own)
        or any(_names_person(one, person) for one in printed for person in people if not _LEGAL_FORM.search(person))
    )


def resembles_customer(name: str, customer: Customer) -> bool:
    """A looser test for a name that a person typed, such as "Wren Bakery": the first word is enough."""
    own = [fold_words(text).split() for text in (customer.name, customer.trading_name)]
    first = _FILLER.sub("", fold_words(name)).split()[:1]
    return names_customer([name], customer) or any(word in words for word in first for words in own)


def firm_key(name: str) -> str:
    """The same for "Tern Capital" and "TERN CAPITAL PTY LTD"."""
    return _letters(fold_words(name))


def _names_in(text: str) -> list[str]:
    """There are two in "Ash Pty Ltd T/A Ash & Oak"."""
    names = _BETWEEN_NAMES.split(fold_words(text.replace("&", " and ")))
    return [name for name in names if _letters(name).strip(digits)]


def _letters(name: str) -> str:
    return _FILLER.sub("", _LEGAL_FORM.sub("", name)).replace(" ", "")


def _same_name(printed: str, own: str) -> bool:
    printed, own = _letters(printed), _letters(own)
    is_cut = len(printed) >= SHORTEST_CUT_NAME and own.startswith(printed)
    return is_cut or SequenceMatcher(None, printed, own).ratio() >= SIMILARITY


def _names_person(printed: str, person: str) -> bool:
    """The surname with the first name or its initial, as in "J & M Smith" or "Smith John Paul"."""
    words = _FILLER.sub("", person).split()
    if len(words) < 2 or _LEGAL_FORM.search(printed):
        return False
    first, surname = words[0], words[-1]
    for one in printed.split(" and "):
        names = _FILLER.sub("", one).split()
        given = [name for name in names if name != surname]
        shares_the_last = printed.split()[-1] == surname and all(len(name) == 1 for name in names[1:])
        if (surname in names or shares_the_last) and given and (given[0] in (first, first[0]) or given[0][0] == first):
            return True
    return False
