"""Works out what has changed on a borrower's statements since their loan was decided."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta

import polars as pl

from lending.cashflow.analysis import Analysis
from lending.cashflow.books import CREDIT, DEBIT, UNREVIEWED
from lending.cashflow.figures import DEFINITIONS
from lending.cashflow.flags import FLAGS
from lending.cashflow.flows import FLOW, Flow, among
from lending.cashflow.missing_data import spoken
from lending.monitoring.evidence import Observation, Sign
from lending.monitoring.repayments import OwnLoan, bounced_repayments, find_own_rows, missed_repayments
from lending.monitoring.rules import COUNTED_FLAGS, REVENUE_DAYS
from lending.scoring.facts import Facts

DAY = timedelta(days=1)
# Revenue is compared once the statements run this far past the decision's.
LEAST_NEW_DAYS = 28
# An account is a main one if it takes this share of revenue.
MAIN_ACCOUNT_SHARE = 0.1
# Statements that stay overdue are raised again after this many days.
OVERDUE_AGAIN_DAYS = 90
# A collector that is on no list is known by its name. Rubbish and fashion are also collected, and cars recovered.
_COLLECTORS_NAME = pl.col("payer").str.contains(
    r"\b(?:(?:debt|credit) (?:collect|recover)|mercantile\b|recoveries\b|collections\b|collection agen)"
) & ~pl.col("payer").str.contains(r"\b(?:waste|rubbish|bins?|skips?|recycling|oil|towing|hotel|bank|insurance)\b")
_NEW, _DATE = pl.col("is_new"), pl.col("date")


def observe(
    analysis: Analysis,
    *,
    known_to: Mapping[str, date],
    loan: OwnLoan | None,
    other_loans: Sequence[OwnLoan] = (),
    names: Sequence[str] = (),
    case_facts: Facts | None = None,
    today: date,
) -> Observation:
    """`known_to` is each account's last day at the decision. `loan` is None until it has been paid out.

    `names` are the lender's own, and `case_facts` those that the credit policy's rules read.
    """
    since = max(known_to.values(), default=loan.approved_on if loan else today)
    is_new = _DATE.gt(pl.col("account").replace_strict(dict(known_to), default=since, return_dtype=pl.Date))
    rows = analysis.rows.with_columns(is_new=is_new)
    end = _statements_to(analysis) if len(rows) else since
    own = find_own_rows(rows, [*other_loans, loan] if loan else other_loans, names)
    others = rows.filter(~among(own.ids))
    lenders, advances = _new_borrowing(analysis, others)
    counts = {
        "new_lenders": lenders,
        "further_advances": advances,
        "new_collectors": list(_new_collectors(others)),
        "new_dishonours": list(_new_dishonours(analysis, others)),
        **{f"new_{key}": list(_flagged(key, others)) for key in COUNTED_FLAGS},
    }
    levels, signs = {}, {}
    if case_facts and rows["is_new"].any():
        levels, signs = dict(case_facts), _behind_case_facts(rows)
    if (end - since).days >= LEAST_NEW_DAYS and analysis.value("true_revenue") is not None:
        for name, change, sign in _revenue_changes(analysis, since, end):
            levels[name], signs[name] = change, [sign]
    if loan:
        counts["bounced_repayments"] = bounced_repayments(own.payments[loan.key], analysis)
        if (missed := missed_repayments(loan, own, analysis)) is not None:
            counts["missed_repayments"] = missed
        levels["days_since_payout"] = (today - (loan.settled_on or loan.approved_on)).days
    if loan and loan.settled_on:
        levels["days_since_statements"] = (today - max(end, loan.settled_on)).days
        key = f"overdue:{end}:{(today - end).days // OVERDUE_AGAIN_DAYS}"
        signs["days_since_statements"] = [Sign(f"The statements end on {spoken(end)}.", keys=(key,))]
    return Observation(end, counts, levels, signs)


def _main_accounts(analysis: Analysis) -> set[str]:
    revenue = analysis.rows.filter(FLOW.eq(Flow.REVENUE)).group_by("account").agg(pl.col("amount").sum())
    return set(revenue.filter(pl.col("amount") >= MAIN_ACCOUNT_SHARE * pl.col("amount").sum())["account"])


def _statements_to(analysis: Analysis) -> date:
    """A savings account's statements do not make up for the trading account's."""
    coverage, main = analysis.coverage, _main_accounts(analysis)
    behind = (gap.start - DAY for gap in coverage.gaps if gap.end == coverage.end and gap.account in main)
    return min(behind, default=coverage.end)


def _new_borrowing(analysis: Analysis, rows: pl.DataFrame) -> tuple[list[Sign], list[Sign]]:
    """The lenders that were not on the statements at the decision, and each later advance from any lender."""
    lenders, advances = [], []
    for position in analysis.positions:
        theirs, name = rows.filter(among(position.rows)).sort("date"), position.lender.title()
        if not theirs["is_new"].any() or len(theirs.filter(_is_collector())):
            continue
        further = theirs.filter(_NEW, CREDIT)
        if rows.filter(~_NEW, pl.col("payer").is_in(theirs["payer"].implode())).is_empty():
            further = further.slice(1)
            first = theirs if position.is_invoice_finance else theirs.filter(~among(further["id"].to_list()))
            lenders.append(Sign.of(f"{name} is a new lender, first seen on {spoken(theirs['date'][0])}.", first))
        if not position.is_invoice_finance:
            advances += [Sign.of(f"{name} advanced {_amount_and_day(row)}.", row) for row in further.iter_slices(1)]
    return lenders, advances


def _amount_and_day(row: pl.DataFrame) -> str:
    return f"{abs(row['amount'][0]) / 100:,.2f} on {spoken(row['date'][0])}"


def _is_collector() -> pl.Expr:
    """A name alone gives way to a person who labels the row as anything but a repayment."""
    by_name = _COLLECTORS_NAME & DEBIT & (UNREVIEWED | pl.col("role").eq("debt_service"))
    return FLAGS["debt_collectors"].rows | by_name


def _new_collectors(rows: pl.DataFrame) -> Iterator[Sign]:
    paid = rows.filter(_is_collector()).filter(_NEW.all().over("payer")).sort("date")
    for (payer,), theirs in paid.group_by("payer", maintain_order=True):
        yield Sign.of(f"{payer.title()}, a debt collector, was first paid on {spoken(theirs['date'][0])}.", theirs)


def _new_dishonours(analysis: Analysis, rows: pl.DataFrame) -> Iterator[Sign]:
    """`rows` lack those of our own loans, whose dishonours are counted apart."""
    new = set(rows.filter(_NEW)["id"])
    for event in analysis.dishonours:
        if event.rows[0] in new:
            yield Sign.of(f"A payment was dishonoured on {spoken(event.date)}.", rows.filter(among(event.rows)))


def _flagged(key: str, rows: pl.DataFrame) -> Iterator[Sign]:
    for row in rows.filter(FLAGS[key].rows, _NEW).iter_slices(1):
        yield Sign.of(f"{FLAGS[key].title}: {_amount_and_day(row)}.", row)


def _behind_case_facts(rows: pl.DataFrame) -> dict[str, list[Sign]]:
    return {
        name: [Sign(f"{one.title}: the new rows that count towards it.", tuple(behind))]
        for name, one in (FLAGS | DEFINITIONS).items()
        if len(behind := rows.filter(one.rows, _NEW)["id"])
    }


def _revenue_changes(analysis: Analysis, since: date, end: date) -> Iterator[tuple[str, float, Sign]]:
    """The latest period against the year before the decision. A period that lacks a statement is not counted."""
    revenue, main = analysis.rows.filter(FLOW.eq(Flow.REVENUE)), _main_accounts(analysis)
    is_known = pl.lit(True)
    for gap in analysis.coverage.gaps:
        is_known &= ~(_DATE.is_between(gap.start, gap.end) & (gap.account in main))
    days = analysis.coverage.days.join(revenue.group_by("date").agg(pl.col("amount").sum()), on="date", how="left")
    taken = pl.when(is_known).then(pl.col("amount").fill_null(0))
    days = days.sort("date").select("date", taken=taken, period=taken.rolling_sum(REVENUE_DAYS))
    before = days.filter(_DATE.is_between(since - timedelta(days=364), since))
    usual, worst = before.select(pl.col("taken").mean() * REVENUE_DAYS, pl.col("period").min()).row(0)
    if (latest := days.filter(date=end)["period"].item()) is None:
        return
    behind = tuple(revenue.filter(_DATE.is_between(end - REVENUE_DAYS * DAY, end, closed="right"))["id"])
    words = f"Revenue was {latest / 100:,.0f} in the {REVENUE_DAYS} days to {spoken(end)}."
    if usual and worst:
        words += f" Before the decision, the usual was {usual / 100:,.0f} and the worst was {worst / 100:,.0f}."
    for name, earlier in {"revenue_change": usual, "revenue_against_worst": worst}.items():
        if earlier:
            yield name, round(latest / earlier - 1, 4), Sign(words, behind)
