"""Loans and invoice finance: advances, and the repayments that follow."""

from collections import defaultdict
from datetime import date, timedelta

from ml.simulator.business import SimulatedAccount
from ml.simulator.descriptions import Relationship
from ml.simulator.draws import log_uniform, rounded, weighted
from ml.simulator.journal import Journal, Posting
from ml.simulator.parties import Party
from ml.simulator.schedule import DAYS_A_MONTH, PAYMENTS_A_YEAR, Period, business_day, days_between, series
from ml.simulator.vocabulary import LoanSpec, flows, loans

# The kind of loan that an account of the type "loan" holds.
ACCOUNT_LOAN = "bank_loan"
NEW_LOAN_CHANCE = 0.35
INVOICE_FINANCE_CHANCE, INVOICE_ADVANCE_RATE = 0.14, 0.8


class Debts:
    """Adds a business's loans to its journal. `yearly_costs` has one entry for each loan running at the end."""

    def __init__(self, journal: Journal) -> None:
        self.journal, self.rng, self.period = journal, journal.rng, journal.period
        self.business = journal.business
        self.yearly_costs: list[int] = []
        self._lenders: set[str] = set()

    def add_ordinary_loans(self) -> None:
        """Add the loans that a sound business may have. They may begin or end at any time."""
        for account in self.business.accounts_of_type("loan"):
            self._add_loan(loans()[ACCOUNT_LOAN], running=True, account=account)
        for spec in loans().values():
            if self.journal.allows(spec.repayment) and self.rng.random() < spec.chance:
                self._add_loan(spec, running=self.business.simple)

    def add_short_loans(self, count: int) -> None:
        """Add short-term loans that are all still running at the end."""
        weights = {name: spec.short_term for name, spec in loans().items() if self.journal.allows(spec.repayment)}
        for _ in range(count):
            self._add_loan(loans()[weighted(self.rng, weights)], running=True)

    def _add_loan(self, spec: LoanSpec, *, running: bool, account: SimulatedAccount | None = None) -> None:
        rng = self.rng
        term = timedelta(days=rng.choice(spec.term_months) * DAYS_A_MONTH)
        start = self._start(spec, term, running=running)
        end = max(start + term, self.period.end + timedelta(days=60)) if running else start + term
        principal = rounded(self.business.monthly_revenue * log_uniform(rng, *spec.months_of_revenue))
        rate, lender = rng.uniform(*spec.rate), self._new_lender(spec)
        repaying = self.journal.relate(spec.repayment, party=lender, other=account)
        if not repaying.account.supplied:
            repaying = self.journal.relate(spec.repayment, party=lender, account=self.journal.main, other=account)
        advances = self._advance(spec, repaying, start, principal, account)

        if spec.share_of_takings:
            self._repay_from_takings(repaying, start, principal * (1 + rate), rng.uniform(*spec.share_of_takings))
            return
        cadence = str(rng.choice(spec.repayment.every))
        first = start + timedelta(days=round(days_between(cadence)))
        instalment = _instalment(principal, rate, cadence, None if spec.interest_only else (end - start).days)
        if not running:
            end = self._pay_out(spec, repaying, Period(start, end), principal)
        days = series(Period(first, min(end, self.period.end)), cadence)
        changes_on, change = self._change_of_instalment(spec, repaying, start, end, principal)
        repayments = []
        for day in days:
            if day >= self.period.start:
                cents = rounded(instalment * (change if day > changes_on else 1), repaying.price_step)
                repayments.append(self.journal.add(repaying, day, cents))
        if repayments and end > self.period.end:
            self.yearly_costs.append(-repayments[-1].amount * PAYMENTS_A_YEAR[cadence])
        if account:
            repaid = min(max((self.period.start - start) / (end - start), 0), 1)
            self._fill_loan_account(account, advances + repayments, rate, 0 if advances else principal * (1 - repaid))

    def _start(self, spec: LoanSpec, term: timedelta, *, running: bool) -> date:
        rng, simple = self.rng, self.business.simple
        if spec.short_term and running and (simple or rng.random() < 0.75):
            return self.period.at(rng.uniform(0.25, 0.75) if simple else rng.uniform(0.05, 0.85))
        if not simple and rng.random() < NEW_LOAN_CHANCE:
            return self.period.at(rng.uniform(0, 0.9))
        return self.period.start - timedelta(days=1 + int(term.days * rng.uniform(0, 0.8)))

    def _new_lender(self, spec: LoanSpec) -> Party:
        lender = self.journal.draw_party(spec.repayment.parties)
        for _ in range(5):
            if lender.name in self._lenders:
                lender = self.journal.draw_party(spec.repayment.parties)
        self._lenders.add(lender.name)
        return lender

    def _advance(
        self, spec: LoanSpec, repaying: Relationship, day: date, cents: int, account: SimulatedAccount | None = None
    ) -> list[Posting]:
        """Add the advance, if it shows on the statements, and perhaps the purchase that it was for."""
        rng, journal = self.rng, self.journal
        if not spec.advance or day < self.period.start:
            return []
        if spec.short_term and not self.business.simple and rng.random() < 0.4:
            cents -= round(cents * rng.choice((0.02, 0.025, 0.03, 0.035)))  # The lender keeps its establishment fee.
        advancing = journal.relate(spec.advance, party=repaying.party, account=repaying.account, other=account)
        uses = [name for name in spec.spent_on if journal.allows(flows()[name])]
        if uses and not self.business.simple and rng.random() < 0.65:
            spending = journal.relate(rng.choice(uses), account=repaying.account)
            spent = rounded(cents * rng.uniform(0.6, 1.05), spending.price_step)
            journal.add(spending, day + timedelta(days=rng.randint(1, 9)), spent)
        return [journal.add(advancing, day, cents)]

    def _pay_out(self, spec: LoanSpec, repaying: Relationship, term: Period, principal: int) -> date:
        """Perhaps clear what is left of the loan in one payment, and return the day on which the loan ends."""
        day = self.period.at(self.rng.uniform(0.3, 0.95))
        if spec.interest_only:
            self.journal.add(repaying, term.end, principal)
        elif term.start + timedelta(days=90) < day < term.end and self.rng.random() < spec.payout_chance:
            self.journal.add(repaying, day, round(principal * term.since(day).days / term.days))
            return day
        return term.end

    def _change_of_instalment(
        self, spec: LoanSpec, repaying: Relationship, start: date, end: date, principal: int
    ) -> tuple[date, float]:
        """Return the day on which a top-up or a new interest rate changes the instalment, and the factor."""
        rng, day = self.rng, self.period.at(self.rng.uniform(0.3, 0.95))
        if self.business.simple or not start + timedelta(days=75) < day < end:
            return date.max, 1
        if rng.random() < spec.top_up_chance:
            share = rng.uniform(0.3, 0.8)
            self._advance(spec, repaying, day, rounded(principal * share))
            return day, 1 + share * 0.6
        return (day, rng.uniform(0.96, 1.04)) if max(spec.term_months) > 84 else (date.max, 1)

    def _repay_from_takings(self, repaying: Relationship, start: date, owed: float, share: float) -> None:
        """Repay a share of each day's card and online takings, until the debt is cleared."""
        takings: dict[date, int] = defaultdict(int)
        for row in self.journal.postings:
            if row.category == "INCOME_CASH" and row.day > start:
                takings[business_day(row.day + timedelta(days=1))] += row.amount
        paid = 0
        for day, cents in sorted(takings.items()):
            if (due := round(min(cents * share, owed - paid))) > 0:
                paid -= self.journal.add(repaying, day, due).amount
        if 0 < paid < owed - 1:
            self.yearly_costs.append(round(paid / self.period.since(max(start, self.period.start)).years))

    def _fill_loan_account(self, account: SimulatedAccount, legs: list[Posting], rate: float, owed: float) -> None:
        """Add the loan account's side of each advance and repayment, and its monthly interest."""
        journal = self.journal
        journal.opening_balances[account] = -round(owed)
        drawing, repaying, charging = (
            journal.relate(flow, account=account, other=journal.main)
            for flow in ("loan_account_drawing", "loan_account_repayment", "loan_account_interest")
        )
        for leg in legs:
            journal.link(leg, journal.add(drawing if leg.amount > 0 else repaying, leg.day, abs(leg.amount)))
        for day in series(self.period.since(self.period.start + timedelta(days=self.rng.randrange(28))), "month"):
            balance = owed + sum(leg.amount for leg in legs if leg.day < day)
            if (interest := round(balance * rate / 12)) > 0:
                owed -= journal.add(charging, day, interest).amount

    def add_invoice_finance(self) -> None:
        """Perhaps borrow against the invoices to business customers.

        Either those customers pay the financier, so that their payments vanish from the statements, or they pay the
        business, which then repays each advance.
        """
        rng, journal = self.rng, self.journal
        if self.business.simple or "debtors" not in self.business.traits or rng.random() > INVOICE_FINANCE_CHANCE:
            return
        advancing = journal.relate("invoice_finance_advance", account=journal.main)
        releasing = journal.relate("invoice_finance_balance", party=advancing.party, account=journal.main)
        repaying = journal.relate("invoice_finance_repayment", party=advancing.party, account=journal.main)
        invoices = [row for row in journal.postings if row.relationship.flow.name in ("clients", "large_clients")]
        customers = dict.fromkeys(row.relationship.party.name for row in invoices)
        financed = {name for name in customers if rng.random() < 0.65}
        invoices = [row for row in invoices if row.relationship.party.name in financed]
        pays_financier, fee = rng.random() < 0.6, rng.uniform(0.015, 0.035)
        if pays_financier:
            hidden = set(map(id, invoices))
            journal.postings[:] = [row for row in journal.postings if id(row) not in hidden]
        for row in invoices:
            advance = max(round(row.amount * INVOICE_ADVANCE_RATE), 1)
            journal.add(advancing, row.day - timedelta(days=rng.randint(20, 40)), advance)
            owed = advance + round(row.amount * fee)
            if pays_financier:
                journal.add(releasing, row.day + timedelta(days=2), max(row.amount - owed, 1))
            else:
                journal.add(repaying, row.day + timedelta(days=1), owed)


def _instalment(principal: int, rate: float, cadence: str, term_days: int | None) -> float:
    """Return the level instalment that repays a loan over its term, or only its interest if there is no term."""
    each = rate / PAYMENTS_A_YEAR[cadence]
    if term_days is None:
        return principal * each
    count = max(term_days / days_between(cadence), 1)
    return float(principal * each / (1 - (1 + each) ** -count)) if each else principal / count
