"""Signs of forgery that show only when a PDF is compared with its account's others, or with other customers'."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import pairwise

from core.money import to_decimal
from transactions.imports.models import StatementPages
from transactions.ledger.models import Coverage, Statement

FEWEST_ALIKE = 3
FEWEST_CUSTOMERS = 5
USUAL_SHARE = 0.8
MOST_COMPARED = 2000


def siblings_of(statement: Statement) -> list[Coverage]:
    """The coverages of every account that a customer's own statement covers."""
    accounts = statement.coverages.filter(account__customer=statement.customer_id).values("account")
    return list(Coverage.objects.ready().filter(account__in=accounts).select_related("statement"))


def find_unlike_statements(coverages: Iterable[Coverage]) -> Iterator[tuple[Statement, str]]:
    """Each statement that is unlike the others of its account, with words that follow its name."""
    dated = sorted((one for one in coverages if one.start and one.end), key=lambda one: (one.start, one.pk))
    pages = StatementPages.objects.filter(statement__in=[one.statement_id for one in dated])
    makers = dict(pages.values_list("statement", "maker"))
    by_account = defaultdict(list)
    for coverage in dated:
        if coverage.statement_id in makers:
            by_account[coverage.account_id].append(coverage)
    for periods in by_account.values():
        yield from _jumps(periods)
        yield from _odd_makers([one.statement for one in periods if makers[one.statement_id]], makers)
    layouts = dict(pages.exclude(layout="").values_list("statement", "layout"))
    for layout in sorted(set(layouts.values())):
        yield from _unlike_the_banks([one for one in dated if layouts.get(one.statement_id) == layout], layout, makers)


def _jumps(periods: list[Coverage]) -> Iterator[tuple[Statement, str]]:
    for earlier, later in pairwise(periods):
        follows = earlier.end and later.start == earlier.end + timedelta(days=1)
        if follows and earlier.closing is not None and later.opening is not None and earlier.closing != later.opening:
            opening, closing = to_decimal(later.opening), to_decimal(earlier.closing)
            yield later.statement, f"opens on {opening:,}, but the statement before it closed on {closing:,}"


def _odd_makers(statements: list[Statement], makers: dict[int, str]) -> Iterator[tuple[Statement, str]]:
    """A bank that changes its statements does not change them back, so an odd one must lie between two alike."""
    counts = Counter(makers[statement.pk] for statement in statements)
    for usual, count in counts.most_common(1):
        places = [at for at, statement in enumerate(statements) if makers[statement.pk] == usual]
        for statement in statements[places[0] : places[-1]] if count >= FEWEST_ALIKE else ():
            if makers[statement.pk] != usual:
                yield statement, "has another producer or layout than this account's statements before and after it"


def _unlike_the_banks(own: list[Coverage], layout: str, makers: dict[int, str]) -> Iterator[tuple[Statement, str]]:
    """Saving a statement from an editor keeps its bank's layout, and changes its producer.

    A bank may change its software, so the usual producer must also have made a statement that ends no earlier.
    """
    if not (customer := own[0].statement.customer_id):
        return
    others = Coverage.objects.ready().filter(statement__pages__layout=layout, statement__customer__is_sample=False)
    others = others.exclude(statement__customer=customer).order_by("-statement")
    customers: dict[str, set[int]] = defaultdict(set)
    latest: dict[str, date] = defaultdict(lambda: date.min)
    for maker, other, end in others.values_list("statement__pages__maker", "statement__customer", "end")[
        :MOST_COMPARED
    ]:
        customers[maker].add(other)
        latest[maker] = max(latest[maker], end or date.min)
    usual = max(customers, key=lambda maker: len(customers[maker]), default="")
    if len(customers[usual]) < max(FEWEST_CUSTOMERS, USUAL_SHARE * len(set().union(*customers.values()))):
        return
    for coverage in own:
        if makers[coverage.statement_id] not in customers and coverage.end and coverage.end <= latest[usual]:
            yield coverage.statement, "has its bank's layout, but another producer than other customers' statements"
