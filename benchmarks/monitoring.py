"""False alarms and catches of the default monitoring rules, on businesses that the starter model has never met.

python -m benchmarks.monitoring [validation | test | FOLDER] [--each] [--model FILE]

Each business gets a loan after its first six months, and then sends statements every 30 days, of which nobody reviews
a row. It is played twice: as it was written, and with trouble planted. The lender's name is not set, so its own loan
must be found by the instalment. An alarm on a business as written is false unless its true labels bear it out, and an
alarm for revenue or for our repayment always counts as false.
"""

import argparse
import random
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from benchmarks.unseen import UnseenBusiness, load_businesses
from benchmarks.unseen_figures import calculate
from lending.cashflow.analysis import analyse
from lending.cashflow.loans import Loan
from lending.cashflow.repayment_dates import due_dates, usual_first_repayment
from lending.monitoring.evidence import Observation
from lending.monitoring.observe import observe
from lending.monitoring.repayments import OwnLoan
from lending.monitoring.rules import DEFAULT_RULES
from ml.behaviour.facts import with_behaviour
from ml.pnn.classifier import Classifier
from ml.starter.model import train_starter_model

LENDER, REVENUE, DISHONOUR, COLLECTOR, REPAYMENT, _ = (rule.name for rule in DEFAULT_RULES)
DAY, DECIDED_AFTER, TROUBLE_AFTER, FALL = timedelta(days=1), 183, 60, 0.4
# Half of each list are real firms, and half are invented. Settings were chosen with the first list of each pair.
LENDERS = (
    ["PROSPA", "MOULA", "BIZCAP", "KESTREL BUSINESS FINANCE", "ORRIN CAPITAL", "FLOWSTATE"],
    ["ONDECK", "CAPIFY", "LUMI", "TALLOWOOD FUNDING", "BRAMBLE LENDING", "ZENTRO"],
)
COLLECTORS = (
    ["CREDIT CORP", "PANTHERA FINANCE", "MARLIN DEBT RECOVERY", "HASTINGS MERCANTILE"],
    ["PIONEER CREDIT", "BAYCORP", "CORVID COLLECTIONS", "ASHGROVE RECOVERIES"],
)
BOUNCES = (
    ["DISHONOUR {}", "DIRECT DEBIT RETURNED {}", "UNPAID ITEM {}"],
    ["REVERSAL INSUFFICIENT FUNDS {}", "DD DISHONOURED {}", "RETURN {} REFER TO CUSTOMER"],
)
OUR_WORDINGS = ["DIRECT DEBIT FERNLEAF", "FERNLEAF LOAN REPAYMENT", "DD 480122 FERNLEAF CAPITAL"]
Row = tuple[date, int, str, str]  # With its true category.


class Borrower:
    def __init__(self, business: UnseenBusiness, *, lists: int) -> None:
        self.business, self.lists, self.random = business, lists, random.Random(business.name)
        self.decided_on = business.rows["date"].min() + DECIDED_AFTER * DAY
        self.trouble_on = self.decided_on + (TROUBLE_AFTER + self.random.randrange(20)) * DAY
        self.end, self.monthly = business.rows["date"].max(), business.figures["true_revenue"] // 12
        frequency, paid_on = (
            self.random.choice(["daily", "weekly", "fortnightly", "monthly"]),
            self.decided_on + 5 * DAY,
        )
        loan = Loan(max(round(self.monthly, -5), 5000_00), 24, 15, frequency=frequency)
        self.own = OwnLoan("ours", loan, self.decided_on + DAY, paid_on, usual_first_repayment(paid_on, frequency))
        wording, days = self.random.choice(OUR_WORDINGS), due_dates(loan, self.own.first_repayment_on)
        self.ours = [(paid_on, loan.amount, "DIRECT CREDIT FERNLEAF", "FUNDING")]
        self.ours += [(_on_a_weekday(day), -loan.instalment, wording, "LOAN_REPAYMENT") for day in days]

    def as_written(self) -> pl.DataFrame:
        return self._with(self.business.rows, planted={"": self.ours})

    def in_trouble(self) -> pl.DataFrame:
        """A new advance, a collector, a dishonour, one of our instalments skipped, and revenue down by `FALL`."""
        day, advance = self.trouble_on, max(round(self.monthly // 2, -5), 3000_00)
        lender, collector, bounce = (self.random.choice(one[self.lists]) for one in (LENDERS, COLLECTORS, BOUNCES))
        weeks, instalment = [day + 7 * week * DAY for week in range(1, 27)], round(advance * 1.2 / 26)
        skipped = next(row for row in self.ours if row[0] >= day)
        planted = {
            "": [row for row in self.ours if row != skipped],
            LENDER: [(day, advance, f"DIRECT CREDIT {lender}", "FUNDING")]
            + [(week, -instalment, f"DIRECT DEBIT {lender}", "LOAN_REPAYMENT") for week in weeks],
            COLLECTOR: [(week, -250_00, f"BPAY {collector} 40017", "LOAN_REPAYMENT") for week in weeks[::2]],
            DISHONOUR: [
                (day, -612_40, "DIRECT DEBIT WATTLE HIRE", "SUPPLIERS"),
                (day + DAY, 612_40, bounce.format("WATTLE HIRE"), "OTHER"),
            ],
        }
        falls = pl.col("truth").str.starts_with("INCOME") & pl.col("date").ge(day)
        amount = pl.when(falls).then((pl.col("amount") * (1 - FALL)).cast(pl.Int64)).otherwise("amount")
        return self._with(self.business.rows.with_columns(amount=amount), planted=planted)

    def _with(self, rows: pl.DataFrame, *, planted: dict[str, list[Row]]) -> pl.DataFrame:
        added = [(*row, kind) for kind, some in planted.items() for row in some if row[0] <= self.end]
        new = pl.DataFrame(added, schema=["date", "amount", "description", "truth", "planted"], orient="row")
        busiest = rows.filter(account=rows["account"].mode().min()).head(1).drop(new.columns, strict=False)
        opening = (pl.col("balance") - pl.col("amount")).drop_nulls().first().over("account")
        rows = pl.concat(
            [rows.with_columns(planted=pl.lit("")), new.join(busiest, how="cross")], how="diagonal_relaxed"
        )
        rows = rows.with_columns(balance=opening).sort("account", "date", maintain_order=True)
        balance = pl.col("balance") + pl.col("amount").cum_sum().over("account")
        return rows.with_columns(balance=balance, id=pl.int_range(pl.len()))

    def observations(self, rows: pl.DataFrame, model: Classifier) -> list[Observation]:
        """What is seen as each month's statements arrive."""
        found, known_to = [], dict.fromkeys(rows["account"].unique(), self.decided_on)
        for day in pl.date_range(self.decided_on + 30 * DAY, self.end, "30d", eager=True):
            so_far = replace(self.business, rows=rows.filter(pl.col("date") <= day))
            books = calculate(so_far, with_behaviour(so_far.enriched()).with_columns(reviewed=False), model).books
            found.append(observe(analyse(books), known_to=known_to, loan=self.own, today=day))
        return found


def _on_a_weekday(day: date) -> date:
    return day + (7 - day.weekday()) * DAY if day.weekday() >= 5 else day


def reviews_of(observations: list[Observation]) -> list[tuple[str, date, list]]:
    """Each review that would be raised, if every one were closed before the next statements came."""
    raised, reviewed, last = [], defaultdict(set), {}
    for seen in observations:
        for rule in DEFAULT_RULES:
            finding = rule.apply(seen, reviewed=reviewed[rule])
            if finding.calls_for_review(seen.statements_to, last.get(rule)):
                raised.append((rule.name, seen.statements_to, finding.signs))
                reviewed[rule].update(key for sign in finding.signs for key in sign.keys)
                last[rule] = seen.statements_to
    return raised


def is_borne_out(name: str, signs: list, rows: pl.DataFrame) -> bool:
    behind = rows.filter(pl.col("id").is_in([row for sign in signs for row in sign.rows]))
    if name == DISHONOUR:  # No label says so, but the bank's own words do.
        return behind["description"].str.contains(r"(?i)dishon|unpaid|insufficient|\bnsf\b|refer to").any()
    return name in (LENDER, COLLECTOR) and behind["truth"].is_in(["FUNDING", "LOAN_REPAYMENT"]).any()


def play(borrower: Borrower, model: Classifier, *, each: bool) -> Counter:
    rows, tally = borrower.as_written(), Counter()
    observations = borrower.observations(rows, model)
    tally["months"] = len(observations)
    for name, day, signs in reviews_of(observations):
        tally[name, "true" if (is_true := is_borne_out(name, signs, rows)) else "false"] += 1
        if each:
            print(borrower.business.name, day, name, is_true, *(sign.words for sign in signs))
    rows = borrower.in_trouble()
    for name, day, signs in reviews_of(borrower.observations(rows, model)):
        behind = rows.filter(pl.col("id").is_in([row for sign in signs for row in sign.rows]))
        is_planted = name in (REVENUE, REPAYMENT) or behind["planted"].eq(name).any()
        tally[name, "caught"] |= day >= borrower.trouble_on and is_planted
    if each and (missed := [rule.name for rule in DEFAULT_RULES[:-1] if not tally[rule.name, "caught"]]):
        print(borrower.business.name, "missed:", *missed)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", nargs="?", default="test")
    parser.add_argument("--each", action="store_true", help="also print each alarm and each miss")
    parser.add_argument("--model", type=Path, help="a stored model to use in place of the starter")
    options = parser.parse_args()
    model = Classifier.from_bytes(options.model.read_bytes()) if options.model else train_starter_model()
    borrowers = [Borrower(one, lists=options.source != "validation") for one in load_businesses(options.source)]
    borrowers = [one for one in borrowers if one.end - one.trouble_on >= 60 * DAY]  # The rest are too short to play.
    tally = sum((play(borrower, model, each=options.each) for borrower in borrowers), Counter())
    print(f"{len(borrowers)} businesses, {tally['months']} months of statements")
    print(f"{'':24}{'Planted and caught':>20}{'False alarms':>14}{'True alarms':>13}")
    for rule in DEFAULT_RULES[:-1]:
        caught, false, true = (tally[rule.name, kind] for kind in ("caught", "false", "true"))
        print(f"{rule.name:24}{caught:>20}{false:>14}{true:>13}")


if __name__ == "__main__":
    main()
