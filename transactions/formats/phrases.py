"""The words with which statements mark balances, totals, pending rows and the direction of money."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from core.text import fold_words

Summary = Literal["opening balance", "closing balance", "total"]

_OPENING = (
    r"(opening|beginning|starting|start|previous|initial|prior|old|last month s|last statement)( statement| ledger)? "
    r"balance|bal(ance)? (b f|bf|b fwd|bfwd|(brought )?forward|brought fwd"
    r"|at (the )?(start|beginning)( of( the)? period)?"
    r"|(from )?(last|previous) statement)|brought (forward|fwd)|b fwd"
    r"|anfangs(saldo|bestand)|alter (kontostand|saldo)|startsaldo"
    r"|saldo ?vortrag|(begin|vorig |oud )saldo|solde (initial|precedent|d ouverture|(de |en )?debut( de periode)?)"
    r"|ancien solde|saldo (anterior|inicial|iniziale|precedente|poczatkowe)|ingaende saldo|pocatecni zustatek"
    r"|ero(e)?ffnungssaldo|letzter kontostand|algsaldo|likutis pradziai|sakuma atlikums"
)
_CLOSING = (
    r"(closing|ending|end|new|final)( statement| ledger)? balance|bal(ance)? (c f|cf|c fwd|cfwd|carried (forward|fwd)"
    r"|at (the )?end( of( the)? period)?)|carried (forward|fwd)|c fwd"
    r"|(end|schluss)(saldo|bestand)|neuer (kontostand|saldo)"
    r"|(eind|nieuw )saldo|solde (final|de cloture|(de |en )?fin( de periode)?)|nouveau solde"
    r"|saldo (finale?|koncowe)|utgaende saldo|konecny zustatek|loppsaldo|likutis pabaigai|beigu atlikums"
    r"|new balance (total|this statement)|total outstanding balance"
)
_TURNOVER = (
    r"(sub ?|grand |transaction |page )?totals? (of )?(debits?|credits?|withdrawals?|deposits?|payments?|amount.*"
    r"|for .*|at end .*|money (in|out)|des .*)|sub ?total|grand total|transaction totals?|turnover"
    r"|(daily|available|current|day end|end of day) balance|balance|kontostand|tagessaldo|solde"
    r"|saldo( do dia| del dia)?"
    r"|s a l d o|kaive|apyvarta|apgrozijums"
)
_WHEN = (
    r"( (as|at|of|on|per|am|vom|zum|au|al|em|op|for|from|in|cr|dr|eur|aud|gbp|usd|chf|[a-z]{3,9}(?= \d)|\d+[a-z]*))*"
)
_SUMMARIES: dict[Summary, re.Pattern[str]] = {
    "opening balance": re.compile(rf"(\d+ )*(your |statement )?({_OPENING}){_WHEN}"),
    "closing balance": re.compile(rf"(\d+ )*(your |statement )?({_CLOSING}){_WHEN}"),
    "total": re.compile(rf"({_TURNOVER})( (as|at|of|on|per|am|vom|au|al|em|\d+|[a-z]{{3}}(?= \d)))*"),
}
# A cheap prefilter for whole columns: every summary label and pending description contains one of these.
SUMMARY_OR_PENDING_HINT = (
    r"(?i)balance|bal [bc]|forward|fwd|sald|solde|bestand|kontostand|total|turnover|statek|s a l d o|liku|käive"
    r"|apyv|apgro|pending|authori[sz]ation"
)
_PERIOD = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    r"|dec(ember)?|day|daily|week(ly)?|wk|fortnight(ly)?|month(ly)?|quarter(ly)?|qtr|year(ly)?|ytd|end(ing)?|of|for|the"
    r"|(q|fy)?[0-9]{1,4})"
)
# What a person calls the sum of a period's rows. A payment's reference may read the same.
SUBTOTAL = rf"(?i)^\W*({_PERIOD}\W+){{0,5}}(sub\W?)?totals?(\W+{_PERIOD}){{0,6}}\W*$"
_LOOSE_TOTAL = re.compile(
    r"\b((sub|grand)?total\w*|totaal|sum|summe|suma|somme|gesamt\w*|turnover|\w*saldo|balance|solde|kontostand|razem"
    r"|celkem|osszesen|umsatze|net movement|count|limit)\b"
)

_PENDING = re.compile(
    r"pending|pend|pdng|authori[sz]ation( only)?|processing|on hold|held|reserved|scheduled|offen"
    r"|(umsatz )?vorgemerkt|en attente|en cours|pendiente|in attesa|in behandeling|reserv(ert|eret|erat)|blokada"
    r"|ausstehend|venter|preliminar|in sospeso|pendente"
)
_VOID = re.compile(
    r"declined|denied|failed|rejected|refused|reverted|cancell?ed|void(ed)?|abgelehnt|annulee?|refusee?|rechazad[oa]"
    r"|rifiutat[oa]|geweigerd|geannuleerd|slettet|afvist|odrzucona"
)
PENDING_HEADING = re.compile(r"(?i)\W*(pending|uncleared|vorgemerkte)( (transactions?|items|payments|ums.tze))\W*")
PENDING_DESCRIPTION = r"(?i)^(authori[sz]ation only|pos authori[sz]ation|pending\s*[-:]|\[pending\]|\(pending\))"
# These rows have a balance, which counts money that is only set aside. The purchase itself follows in a later export.
AUTHORISATION = r"(?i)\bpurchase authorisation\b"
# PayPal lists a hold as completed, beside the payment that settles it. Only its type tells them apart.
HOLD_TYPE = r"(?i)^\s*(general |void of |re-?)authori[sz]ation\s*$"
MAYBE_PENDING = r"(?i)^\W*pending\b|\bpending\W*$"

# Headings, and names for the source of an entry, that accounting tools use and banks do not.
LEDGER_WORD = re.compile(
    r"src|split|job no|(spend|receive) money|(receivable|payable) payment"
    r"|general ledger.*"
)
RECEIPT = r"(?i)deposit|credit|\bfrom\b|settle|salary|wages|\binv(oice)?\b|\bsales?\b|payout|takings"
PAYOUT = r"(?i)^(\w+ )?payout$"
CARD_HEADING = r"(?i)\bcard ?(member|holder|used)\b|purchased by|appears on your statement|foreign spend"
# An everyday account's export may number its cards too, but it has balances.
CARD_NUMBER_HEADING = r"(?i)\bcard ?(#|no\b|number)"
CARD_PAYMENT = (
    r"(?i)(payment|pymt|autopay|debit received|paiement).{0,20}(thank|merci)|thank you.{0,12}payment"
    r"|^payment received\b.{0,3}$|^pagamento recebido|^ihre zahlung|^directpay "
)

_DIRECTIONS = {
    -1: "d dr db dbit debit debet debito s soll af out outflow outgoing withdrawal wdl expense belastung lastschrift "
    "ausgang cargo debe addebito uscita kiadas purchase fee atm spend spent sent",
    1: "c cr crdt credit kredit k credito h haben bij in inflow incoming deposit dep income gutschrift eingang abono "
    "haber accredito entrata bevetel refund receive received receipt",
}
_DIRECTION_OF = {word: sign for sign, words in _DIRECTIONS.items() for word in words.split()}


def summary_kind(text: str) -> Summary | None:
    """The kind of summary that a whole cell names, or None. "Balance transfer" and "TOTAL FITNESS" are not
    summaries."""
    words = fold_words(text[:120])
    return next((kind for kind, pattern in _SUMMARIES.items() if pattern.fullmatch(words)), None)


def is_carried(label: str) -> bool:
    """Whether the label is that of a balance carried from one page to the next."""
    return re.search(r"(?i)forward|fwd|[bc]/f", label) is not None


def may_be_merchant(text: str) -> bool:
    """Whether a summary label could also be a shop's name, such as New Balance."""
    return fold_words(text) in ("new balance", "balance", "turnover", "solde", "total", "totals")


def may_be_reference(text: str) -> bool:
    """Whether a summary label could also be a payment reference, such as "final balance"."""
    return re.match(r"(final|end|old|initial|previous|prior|current) balance", fold_words(text)) is not None


def mentions_total(text: str) -> bool:
    """A looser test than `summary_kind`, for lines that have no date and so are unlikely to be transactions."""
    return _LOOSE_TOTAL.search(fold_words(text[:200])) is not None


def unposted_reason(status: str) -> str | None:
    """Why a row with this status moved no money, or None if it did."""
    words = re.sub(r"( \d+)+$", "", fold_words(status[:60]))
    if words == "memo":
        return "for information only"
    return "pending" if _PENDING.fullmatch(words) else "declined or cancelled" if _VOID.fullmatch(words) else None


@lru_cache(maxsize=1024)
def direction_of(mark: str) -> int | None:
    """1 for a mark of money in, -1 for money out."""
    if mark.strip() in ("+", "-"):
        return int(mark.strip() + "1")
    words = fold_words(mark[:30]).removeprefix("money ").removeprefix("paid ").removesuffix(" money")
    return _DIRECTION_OF.get(words)


def directions_of(marks: Iterable[str]) -> dict[str, int | None]:
    """`direction_of` for a column. A "Payment" goes out beside deposits, but comes in beside a card's purchases."""
    known = {mark: direction_of(mark) for mark in marks}
    if len(others := set(filter(None, known.values()))) == 1:
        known |= dict.fromkeys((mark for mark in known if mark.strip().lower() == "payment"), -others.pop())
    return known
