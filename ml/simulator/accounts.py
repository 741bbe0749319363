"""Posting rows to accounts day by day, with what depends on the balances: transfers, dishonours, interest and fees."""

from collections import defaultdict
from datetime import date, timedelta
from itertools import accumulate

from ml.simulator.business import SimulatedAccount
from ml.simulator.descriptions import Relationship
from ml.simulator.draws import rounded
from ml.simulator.journal import Journal, Posting
from ml.simulator.schedule import business_day, due_days, is_business_day
from ml.simulator.transfers import TransferRoutes

SAVINGS_RATE, OVERDRAFT_RATE, CARD_RATE = 0.03, 0.14, 0.2
DISHONOUR_CHANCE, DAYS_BETWEEN_DISHONOURS = 0.3, 14
SMALLEST_TRANSFER = 100_00
MOST_HOUSEHOLD_CASH = 25_000_00
FEE = 15_00


class AccountPostings:
    """The running balances of one business's accounts, and the supplied accounts' rows with their balances."""

    def __init__(self, journal: Journal, *, months_of_cash: float, reserve: float) -> None:
        self.journal, self.rng, self.business = journal, journal.rng, journal.business
        self.main, self.revenue = journal.main, journal.business.monthly_revenue
        self.posted: dict[str, list[tuple[Posting, int]]] = defaultdict(list)
        self.dishonours = self.negative_days = 0
        self.missing_accounts: set[SimulatedAccount] = set()

        self._savings = self.business.accounts_of_type("savings")
        self._cards = self.business.accounts_of_type("card")
        self._spending = self.business.accounts_of_type("trading", "household")[1:]
        self._cash = [account for account in (self.main, *self._savings, *self._spending) if account.supplied]
        self._due: dict[date, list[Posting]] = defaultdict(list)
        for row in journal.postings:
            self._due[row.day].append(row)
        self._balances = self._opening_balances(months_of_cash, reserve)
        self._in_transit: dict[str, int] = defaultdict(int)
        self._transfers = TransferRoutes(journal)
        self._bank_entries: dict[tuple[str, str], Relationship] = {}
        self._last_dishonour = date.min
        self._overdrawn_days = self._overdraft_cent_days = 0

        rng, simple = self.rng, self.business.simple
        self._card_days = {business_day(day) for day in due_days(rng, journal.period, "month")}
        self._card_share_paid = rng.choice((1, 1, 1, 0.7, 0.35))
        habit = rng.choice(("week", "fortnight", "month", 14.0, 40.0))
        self._saving_days = {business_day(day) for day in due_days(rng, journal.period, 14.0 if simple else habit)}
        is_standing_order = isinstance(habit, str) and not simple and rng.random() < 0.6
        yearly_saving = self.revenue * 12 * rng.uniform(0.05, 0.14) * journal.period.years
        self._standing_order = yearly_saving / max(len(self._saving_days), 1) if is_standing_order else 0

    def _opening_balances(self, months_of_cash: float, reserve: float) -> dict[str, int]:
        rng, cash = self.rng, self.revenue * months_of_cash
        net = (sum(row.amount for row in self._due[day] if row.account.type != "loan") for day in sorted(self._due))
        shortfall = -min(accumulate(net, initial=0))
        if self.business.simple:
            reserve = 0
        elif "overdraft" in self.business.traits:
            cash, reserve = cash / 3, reserve / 2
        balances = {account.number: round(cash * rng.uniform(0.1, 0.5)) for account in self._savings}
        balances |= {account.number: round(self.revenue * rng.uniform(0.02, 0.1)) for account in self._spending}
        balances |= {account.number: -round(self.revenue * rng.uniform(0, 0.04)) for account in self._cards}
        balances |= {account.number: cents for account, cents in self.journal.opening_balances.items()}
        return balances | {self.main.number: round(cash + reserve * shortfall)}

    def run(self) -> None:
        for day in self.journal.period.each_day():
            rows = self._due.pop(day, [])
            debits = [row for row in rows if row.amount < 0]
            for row in rows:
                if row.amount > 0:
                    self._post(row)
            if is_business_day(day):
                self._move_money(day, debits)
            for row in debits:
                self._post_or_dishonour(row)
            self._close_day(day)

    def _post(self, row: Posting) -> None:
        account = row.account
        self._balances[account.number] += row.amount
        if row.transfer_id and row.amount > 0:
            self._in_transit[account.number] = 0
        if account.supplied:
            self.posted[account.number].append((row, self._balances[account.number]))
        elif row.transfer_id:
            self.missing_accounts.add(account)

    def _post_bank_entry(self, flow: str, account: SimulatedAccount, day: date, cents: float) -> None:
        if round(cents) <= 0:
            return
        if (flow, account.number) not in self._bank_entries:
            self._bank_entries[flow, account.number] = self.journal.relate(flow, account=account)
        self._post(self.journal.posting(self._bank_entries[flow, account.number], day, round(cents)))

    def _post_or_dishonour(self, row: Posting) -> None:
        """Post a debit. A direct debit that overdraws the main account may be returned, and tried again later."""
        self._post(row)
        rng, journal, relationship = self.rng, self.journal, row.relationship
        if self._balances[self.main.number] >= 0 or row.account is not self.main or row.transfer_id:
            return
        limit = self.revenue if "overdraft" in self.business.traits and not self.business.simple else 0
        at_risk = relationship.method == "direct_debit" and self._balances[self.main.number] < -limit
        at_risk &= row.category == "LOAN_REPAYMENT" or not self.business.simple
        rested = (row.day - self._last_dishonour).days >= DAYS_BETWEEN_DISHONOURS
        if not (at_risk and rested and rng.random() < DISHONOUR_CHANCE):
            return
        row.returned = True
        for flow, cents in (("returned_debit", -row.amount), ("dishonour_fee", FEE)):
            returning = journal.relate(flow, party=relationship.party, account=self.main)
            returning.fixed |= relationship.fixed
            self._post(journal.posting(returning, row.day, cents))
        self.dishonours += 1
        self._last_dishonour = row.day
        if not self.business.simple and rng.random() < 0.6:
            retry = business_day(row.day + timedelta(days=rng.randint(2, 7)))
            self._due[retry].append(journal.posting(relationship, retry, -row.amount))

    def _move_money(self, day: date, debits: list[Posting]) -> None:
        """Pay the cards, keep each account able to meet the day's debits, and put spare cash aside."""
        rng, revenue, main = self.rng, self.revenue, self.main

        def expected(account: SimulatedAccount) -> int:
            leaving = sum(row.amount for row in debits if row.account is account)
            return self._balances[account.number] + self._in_transit[account.number] + leaving

        for card in self._cards if day in self._card_days else ():
            owed = -self._balances[card.number]
            self._transfer(day, main, card, owed * self._card_share_paid, exact=self._card_share_paid == 1)
        for account in (*self._spending, *self._savings):
            balance = expected(account)
            if balance < (0 if account.type == "savings" else 0.01 * revenue):
                self._transfer(day, main, account, revenue * rng.uniform(0.03, 0.12) - 1.05 * balance)
            elif account.type == "trading" and balance > 0.25 * revenue and rng.random() < 0.2:
                self._transfer(day, account, main, balance * rng.uniform(0.5, 0.85))
            elif account.type == "household" and balance > MOST_HOUSEHOLD_CASH and rng.random() < 0.1:
                self._post_bank_entry("extra_home_loan", account, day, rounded(balance * rng.uniform(0.3, 0.7)))

        balance = expected(main)
        if balance < 0.05 * revenue and (sources := [*self._savings, *self._spending]):
            source = max(sources, key=expected)
            if (spare := 0.9 * expected(source)) > 0.05 * revenue:
                self._transfer(day, source, main, min(spare, revenue * rng.uniform(0.1, 0.3) - balance))
        elif self._savings and day in self._saving_days and balance > 0.3 * revenue:
            spare = self._standing_order or (balance - 0.2 * revenue) * rng.uniform(0.2, 0.5)
            self._transfer(day, main, rng.choice(self._savings), spare)

    def _transfer(
        self, day: date, source: SimulatedAccount, target: SimulatedAccount, cents: float, *, exact: bool = False
    ) -> None:
        if cents < SMALLEST_TRANSFER:
            return
        sent, received = self._transfers.legs(day, source, target, round(cents) if exact else rounded(cents))
        self._post(sent)
        if received.day == day:
            self._post(received)
        else:
            self._in_transit[target.number] += received.amount
            self._due[received.day].append(received)

    def _close_day(self, day: date) -> None:
        overdrawn = max(-self._balances[self.main.number], 0)
        self._overdraft_cent_days += overdrawn
        self._overdrawn_days = self._overdrawn_days + 1 if overdrawn else 0
        if self._overdrawn_days == 1 and (self.business.simple or "overdraft" not in self.business.traits):
            self._post_bank_entry("overdrawn_fee", self.main, day, FEE)
        if (day + timedelta(days=1)).day == 1:
            self._post_bank_entry("debit_interest", self.main, day, self._overdraft_cent_days * OVERDRAFT_RATE / 365)
            self._overdraft_cent_days = 0
            for account in self._savings:
                self._post_bank_entry("interest", account, day, self._balances[account.number] * SAVINGS_RATE / 12)
            for card in self._cards if self._card_share_paid < 1 else ():
                self._post_bank_entry("card_interest", card, day, -self._balances[card.number] * CARD_RATE / 12)
            for card in self._cards if day.month == int(self.business.abn) % 12 + 1 else ():
                self._post_bank_entry("card_fee", card, day, self.rng.choice((60_00, 99_00, 150_00, 175_00)))
        self.negative_days += sum(self._balances[account.number] for account in self._cash) < 0
