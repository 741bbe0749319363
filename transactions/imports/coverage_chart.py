"""The data for the chart of which periods a customer's statements cover."""

from typing import Any

from transactions.imports.periods import covered_periods, gaps_between
from transactions.ledger.models import Account


def coverage_chart(accounts: list[Account]) -> dict[str, Any]:
    """Each account's periods as bars, placed in days from the first that any covers."""
    periods = {account: covered_periods(account.coverages.all()) for account in accounts}
    days = [day for covered in periods.values() for period in covered for day in period]
    first, last = min(days, default=None), max(days, default=None)
    lines = [
        {
            "account": account,
            "periods": covered,
            "gaps": gaps_between(covered),
            "bars": [((start - min(days)).days, (end - start).days + 1) for start, end in covered],
            "breaks": [coverage for coverage in account.coverages.all() if coverage.breaks],
        }
        for account, covered in periods.items()
    ]
    return {"lines": lines, "first": first, "last": last, "days": (last - first).days + 1 if first and last else 1}
