"""Signs of forgery that show only when an account's PDFs are compared with each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import pairwise

from core.money import to_decimal
from transactions.imports.models import StatementPages
from transactions.ledger.models import Coverage, Statement

FEWEST_ALIKE = 3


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
