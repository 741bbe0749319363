"""A row's behaviour in plain words."""

from collections.abc import Mapping
from typing import Any

from ml.behaviour.cadences import DAILY, nearest_cadence
from ml.enrichment.vocabulary import AccountType, Kind

ACCOUNTS: Mapping[str, str] = {
    AccountType.TRADING: "a trading account",
    AccountType.SAVINGS: "a savings account",
    AccountType.CARD: "a credit card",
    AccountType.LOAN: "a loan account",
    AccountType.HOUSEHOLD: "a private account",
}
ON_TIME, EQUAL, STEADY, MOSTLY = 0.7, 0.002, 0.12, 0.5
LEAST_SHARE, LEAST_MONTHS, FEWEST_PEERS = 0.04, 0.35, 3


def describe_behaviour(feature: str, row: Mapping[str, Any]) -> str | None:
    """What one behaviour feature saw in an enriched row, or nothing where there is nothing to tell."""
    if not (facts := row.get("behaviour")):
        return None
    is_credit = row["amount"] > 0
    match feature:
        case "rhythm":
            return _rhythm(facts, is_credit=is_credit)
        case "share" if facts["count"] > 1 and facts["share"] >= LEAST_SHARE:
            return f"this counterparty is {min(facts['share'], 1):.0%} of the money {'in' if is_credit else 'out'}"
        case "share" if facts["months"] >= LEAST_MONTHS:
            return f"it is as large as {facts['months']:.0%} of a month's credits"
        case "both_ways" if facts["count_back"]:
            other_way = "was also paid" if is_credit else "also paid in"
            return f"the same counterparty {other_way} {_times(facts['count_back'])}"
        case "instalments" if facts["instalments"]:
            return _instalments(facts, is_credit=is_credit)
        case "leg" if facts["leg"]:
            return f"the same amount {'left' if is_credit else 'arrived in'} {ACCOUNTS[facts['leg']]} at that time"
        case "leg" if facts["leg_share"] >= MOSTLY:
            return "most rows like it match a row in another account"
        case "account":
            return f"it is in {ACCOUNTS[facts['account_type']]}"
        case "peers" if facts["peers"] >= FEWEST_PEERS and row["kind"]:
            others = "payers" if is_credit else "payees"
            return (
                f"the business has {facts['peers']:,} other {others} of that kind ({Kind(row['kind']).label.lower()})"
            )
    return None


def _rhythm(facts: Mapping[str, Any], *, is_credit: bool) -> str:
    if facts["count"] == 1:
        return f"it is the only payment {'from' if is_credit else 'to'} this counterparty"
    parts = [f"this counterparty {'paid' if is_credit else 'was paid'} {_times(facts['count'])}"]
    if facts["count"] > 2 and (facts["on_time"] or 0) >= ON_TIME:
        parts.append(nearest_cadence(facts["wait"]).name)
    if facts["spread"] <= STEADY:
        parts.append("in equal amounts" if facts["spread"] <= EQUAL else "in similar amounts")
    return ", ".join(parts)


def _instalments(facts: Mapping[str, Any], *, is_credit: bool) -> str:
    cadence = nearest_cadence(facts["instalment_wait"])
    instalments = f"{facts['instalments']:,} equal {'daily' if cadence == DAILY else cadence.name} instalments"
    if is_credit:
        return f"{instalments} began soon after it"
    after = f" after an advance of {facts['advance'] / 100:,.0f}" if facts["advance"] else ""
    return f"it is one of {instalments}{after}"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
