"""After any sequence of imports, answers, replacements and undos, each account holds exactly its true rows."""

import random
from datetime import date, timedelta

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, event, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from core.jobs.models import Job
from core.jobs.runner import run_in_process
from tests.factories import make_customer
from tests.transactions.imports.exports import WRITERS, TrueRow, export
from transactions.formats.readers import read
from transactions.imports import uploads
from transactions.imports.undo_imports import undo_import
from transactions.ledger.labels import label
from transactions.ledger.models import Account, Category, Statement, Transaction

# Two people pay equal amounts, and every payment can come twice in a day.
PAYMENTS = [(-6, "PARKING"), (-6, "PARKING"), (-45, "TERN FUEL"), (500, "FROM A WREN"), (500, "FROM C HERON")]
LENGTH = 14
seeds = st.integers(0, 10**6)


def true_rows(chance, scale):
    """No two accounts share an amount, since `scale` differs."""
    day, balance, rows = date(2026, 3, 1), 10_000, []
    for number in range(LENGTH):
        dollars, payee = chance.choice(PAYMENTS)
        day, balance = day + timedelta(chance.choice([0, 0, 0, 1, 3, 9])), balance + dollars * scale
        rows.append(TrueRow(number, day, dollars * scale, payee, balance))
    return rows


def payment(row):
    return row.day, row.dollars


class Imports(RuleBasedStateMachine):
    def __init__(self, user):
        super().__init__()
        self.user, self.imported = user, {}
        self.savepoint = transaction.savepoint()

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    @initialize(seed=seeds)
    def open_accounts(self, seed):
        chance = random.Random(seed)
        ash, birch = make_customer("Ash"), make_customer("Birch")
        accounts = [
            Account.objects.create(customer=holder, name=name, currency="AUD", is_described=True)
            for holder, name in [(ash, "Trading"), (ash, "Savings"), (birch, "Trading")]
        ]
        first, second = true_rows(chance, 1), true_rows(chance, 7)
        self.truth = dict(zip(accounts, [first, second, first], strict=True))

    def held_by_statements(self, account):
        return {row for place, rows in self.imported.values() if place == account for row in rows}

    def run(self, statement):
        run_in_process(Job.objects.filter(name__startswith="imports."))
        assert not list(Job.objects.filter(status="failed").values_list("message"))
        return Statement.objects.filter(pk=statement.pk).first()

    def send(self, account, rows, write):
        statement, _ = uploads.receive(export(rows, write), "a", by=self.user, account=account, confirmed=True)
        return self.run(statement)

    def undo(self, statement):
        undo_import(statement, by=self.user)
        self.imported.pop(statement.pk, None)
        assert self.run(statement) is None

    def answer_truly(self, statement, account, rows, write):
        """Say which of the rows that look alike are other payments, as someone with online banking would."""
        lines = dict(zip(sorted(read(export(rows, write).read()).rows["line"]), rows, strict=True))
        asked, stored = statement.holds[0]["alike_lines"], self.held_by_statements(account)
        different = [line for line in asked if lines[line] not in stored]
        uploads.release(statement, by=self.user, keep="stored", different=different)
        return self.run(statement)

    @rule(seed=seeds)
    def import_exports(self, seed):
        """Each starts and ends anywhere, even partway through a day, and often about where the last one ended."""
        chance = random.Random(seed)
        [account] = chance.choices(list(self.truth), [6, 1, 1])
        cut = chance.randrange(2, LENGTH - 2)
        spans = [(chance.randrange(cut - 1), cut), (cut - chance.choice([0, 0, 1, 2]), chance.randint(cut + 1, LENGTH))]
        for start, end in chance.sample(spans, 2):
            rows, write = self.truth[account][start:end], chance.choice(WRITERS)
            note(f"{write.__name__}: {[(row.id, f'{row.day:%m%d}', row.payee) for row in rows]}")
            statement = self.send(account, rows, write)
            if statement.status == "held" and "alike" in statement.holds[0]:
                event("asked about twins")
                statement = self.answer_truly(statement, account, rows, write)
            if statement.status == "ready":
                self.imported[statement.pk] = account, rows
            else:
                event("held")
                assert statement.status == "held"
                self.undo(statement)
            self.rows_are_true()

    @precondition(lambda self: self.imported)
    @rule(seed=seeds)
    def undo_an_import(self, seed):
        self.undo(Statement.objects.get(pk=random.Random(seed).choice(list(self.imported))))

    @precondition(lambda self: self.imported)
    @rule(seed=seeds, keep=st.sampled_from(["file", "stored"]))
    def send_an_altered_copy_and_undo_it(self, seed, keep):
        chance = random.Random(seed)
        account, rows = chance.choice(list(self.imported.values()))
        if not (inner := [row for row in rows if rows[0].day + timedelta(1) < row.day < rows[-1].day - timedelta(1)]):
            return
        victim, stored = chance.choice(inner), Transaction.objects.ready().filter(account=account)
        if spent := stored.filter(amount__lt=0).unreviewed():
            label(spent, Category.objects.get(pk="RENT"), by=self.user)
        labels = set(stored.reviewed().values_list("label", "category"))
        altered = [row._replace(dollars=-9999) if row == victim else row for row in rows]
        statement = self.send(account, altered, chance.choice(WRITERS))
        assert statement.status == "held"
        while statement.status == "held":
            uploads.release(statement, by=self.user, keep=keep)
            statement = self.run(statement)
        assert stored.filter(amount=-999900).exists() == (keep == "file")
        self.undo(statement)
        assert set(stored.reviewed().values_list("label", "category")) == labels

    @invariant()
    def rows_are_true(self):
        for account in self.truth:
            stored = Transaction.objects.ready().filter(account=account)
            found = [
                (row.other_date if row.description.startswith("EFTPOS") else row.date, row.amount // 100)
                for row in stored
            ]
            assert sorted(found) == sorted(map(payment, self.held_by_statements(account)))


@pytest.mark.slow
def test_each_accounts_rows_equal_the_truth_or_a_question_is_open(installed, analyst):
    quick = settings(max_examples=8, stateful_step_count=6, phases=[Phase.generate], suppress_health_check=HealthCheck)
    run_state_machine_as_test(lambda: Imports(analyst), settings=quick)
