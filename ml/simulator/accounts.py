"""Posting entries to accounts day by day, with what follows from the balance: transfers, dishonours and fees."""

from collections import defaultdict
from dataclasses import replace
from datetime import date, timedelta
from random import Random

from ml.simulator.business import Business, SimulatedAccount
from ml.simulator.descriptions import Relationship, relate
from ml.simulator.schedule import SATURDAY, Period
from ml.simulator.trade import Posting, entry
from ml.simulator.vocabulary import flows

SAVINGS_RATE, OVERDRAFT_RATE = 0.03, 0.16
DISHONOUR_CHANCE = 0.3
DAYS_BETWEEN_DISHONOURS = 14
TRANSFER_STEP = 50_000
FEE = 1500


class AccountPostings:
    """The running balances of one business's accounts, and the rows posted so far."""

    def __init__(self, rng: Random, business: Business, *, months_of_cash: float) -> None:
        self.rng, self.business = rng, business
        self.trading, *self.savings = business.accounts
        cash = business.monthly_revenue * months_of_cash
        self.balances = {account: round(cash * rng.uniform(0.2, 0.5)) for account in self.savings}
        self.balances[self.trading] = round(cash)
        self.posted: list[tuple[Posting, SimulatedAccount, int]] = []
        self.missing_accounts: set[SimulatedAccount] = set()
        self.transfer_pairs = self.dishonours = self.negative_days = 0
        self._relationships: dict[tuple[str, SimulatedAccount | None], Relationship] = {}
        self._last_dishonour = date.min
        self._overdrawn_days = self._overdraft_cent_days = 0

    def run(self, entries: list[Posting], period: Period) -> None:
        by_day = defaultdict(list)
        for row in entries:
            by_day[row.day].append(row)
        for day in period.each_day():
            for row in sorted(by_day[day], key=lambda row: row.amount < 0):
                self._post_or_dishonour(row)
            if day.weekday() < SATURDAY:
                self._move_savings(day)
            self._close_day(day)

    def _post(self, row: Posting, account: SimulatedAccount) -> None:
        self.balances[account] += row.amount
        if account.supplied:
            self.posted.append((row, account, self.balances[account]))

    def _post_new(
        self, flow: str, day: date, cents: int, account: SimulatedAccount, other: SimulatedAccount | None = None
    ) -> None:
        if (flow, other) not in self._relationships:
            self._relationships[flow, other] = relate(self.rng, self.business, flows()[flow], other_account=other)
        self._post(entry(self.rng, self._relationships[flow, other], day, cents), account)

    def _post_or_dishonour(self, row: Posting) -> None:
        short = self.balances[self.trading] + row.amount < 0
        rested = (row.day - self._last_dishonour).days >= DAYS_BETWEEN_DISHONOURS
        if not (short and rested and row.flow == "repayment" and self.rng.random() < DISHONOUR_CHANCE):
            self._post(row, self.trading)
            return
        self._post(replace(row, returned=True), self.trading)
        for flow, cents in (("returned_debit", -row.amount), ("dishonour_fee", FEE)):
            relationship = relate(self.rng, self.business, flows()[flow], party=row.party)
            self._post(entry(self.rng, relationship, row.day, cents), self.trading)
        self.dishonours += 1
        self._last_dishonour = row.day

    def _move_savings(self, day: date) -> None:
        """Put spare cash aside about once a fortnight, and bring it back when the trading account runs low."""
        if not self.savings:
            return
        revenue, balance = self.business.monthly_revenue, self.balances[self.trading]
        account = self.rng.choice(self.savings)
        if balance < 0.05 * revenue:
            self._transfer(day, account, self.trading, min(self.balances[account], 0.2 * revenue - balance))
        elif balance > 0.3 * revenue and self.rng.random() < 0.1:
            self._transfer(day, self.trading, account, (balance - 0.2 * revenue) * self.rng.uniform(0.2, 0.5))

    def _transfer(self, day: date, source: SimulatedAccount, target: SimulatedAccount, wanted: float) -> None:
        if cents := int(wanted // TRANSFER_STEP) * TRANSFER_STEP:
            self._post_new("own_out", day, cents, source, target)
            self._post_new("own_in", day, cents, target, source)
            self.transfer_pairs += source.supplied and target.supplied
            self.missing_accounts |= {account for account in (source, target) if not account.supplied}

    def _close_day(self, day: date) -> None:
        overdrawn = max(-self.balances[self.trading], 0)
        self._overdraft_cent_days += overdrawn
        self._overdrawn_days = self._overdrawn_days + 1 if overdrawn else 0
        if self._overdrawn_days == 1:
            self._post_new("overdrawn_fee", day, FEE, self.trading)
        if (day + timedelta(days=1)).day == 1:
            if owed := round(self._overdraft_cent_days * OVERDRAFT_RATE / 365):
                self._post_new("debit_interest", day, owed, self.trading)
            self._overdraft_cent_days = 0
            for account in self.savings:
                if earned := round(self.balances[account] * SAVINGS_RATE / 12):
                    self._post_new("interest", day, earned, account)
        self.negative_days += sum(cents for account, cents in self.balances.items() if account.supplied) < 0
