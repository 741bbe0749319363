"""The questions that an analyst can release to the applicant, and releasing them."""

import hashlib
from collections.abc import Collection, Iterator

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction

from core.errors import ConflictError, InputError
from core.web.templatetags.web import money
from lending.cases.figure_rows import transactions_by_id
from lending.cases.models import Case
from lending.cases.questions import account_questions
from lending.cases.timeline import lock_case, log_event
from lending.cashflow.missing_data import spoken
from lending.cashflow.revenue_checks import TO_VERIFY
from lending.intake.models import Question
from lending.intake.models.links import OPEN_TO_APPLICANT
from lending.intake.needs import account_in_words
from lending.scoring.calculation import CaseCalculation
from transactions.ledger.models import Transaction

Kind = Question.Kind
SUGGESTED_OF_A_KIND = 8
MAX_UNSETTLED = 50
# The applicant's choices, each with the answer in `lending.cases.questions.ANSWERS` that it stands for.
PAYER_CHOICES = {
    True: {
        "customer": ("A customer, for goods or work", "A customer"),
        "lender": ("A lender", "A lender"),
        "owner": ("Me, or another owner", "The owner"),
        "own_account": ("Another account of the business", "Not income"),
        "other": ("Somebody else", ""),
    },
    False: {
        "supplier": ("A supplier, or another cost of the business", "A cost"),
        "lender": ("A lender", "A lender"),
        "owner": ("Me or another owner, or a private cost", "The owner"),
        "own_account": ("Another account of the business", "Own account"),
        "other": ("Somebody else", ""),
    },
}
ACCOUNT_CHOICES = {"business": "For the business", "private": "For private spending"}


def choices_of(question: Question) -> dict[str, str]:
    if question.money_in is None:
        return ACCOUNT_CHOICES if question.kind == Kind.ACCOUNT else {}
    return {choice: words for choice, (words, _) in PAYER_CHOICES[question.money_in].items()}


def suggest_questions(case: Case, calculation: CaseCalculation) -> list[Question]:
    """Unsaved questions on revenue to verify, doubtful payers and private accounts, less those already asked.

    Revenue to verify is asked about in the same words as any payer, so that the applicant learns of no sign.
    """
    if not case.is_workable:
        return []
    asked = case.questions.exclude(status__in=[Question.Status.REJECTED, Question.Status.WITHDRAWN])
    keys, rows = set(asked.values_list("key", flat=True)), set(asked.exclude(row=None).values_list("row", flat=True))
    suggested = []
    for source in (_payments, _payers, _accounts):
        fresh = (one for one in source(case, calculation) if one.key not in keys and one.row not in rows)
        suggested += [one for _, one in zip(range(SUGGESTED_OF_A_KIND), fresh, strict=False)]
        rows.update(one.row for one in suggested if one.row)
    return suggested


def _payments(case: Case, calculation: CaseCalculation) -> Iterator[Question]:
    largest = calculation.analysis.rows.filter(TO_VERIFY).sort("amount", "id", descending=True).head(MAX_UNSETTLED)
    rows = transactions_by_id(ids := largest["id"].unique(maintain_order=True).to_list())
    return (_about(rows[pk], Question(case=case, kind=Kind.PAYMENT, key=_key(pk))) for pk in ids if pk in rows)


def _payers(case: Case, calculation: CaseCalculation) -> Iterator[Question]:
    """Each is asked about through the payer's largest payment, which the applicant is likeliest to remember."""
    doubtful = [one for one in calculation.questions[:MAX_UNSETTLED] if one.payer]
    sizes = calculation.analysis.rows.sort(pl.col("amount").abs(), "date").with_columns(money_in=pl.col("amount") > 0)
    largest = sizes.group_by("payer", "money_in").agg(pl.col("id").last())
    example = {(payer, money_in): pk for payer, money_in, pk in largest.iter_rows()}
    rows = transactions_by_id([example.get(one[:2], one.example) for one in doubtful])
    for one in doubtful:
        if row := rows.get(example.get(one[:2], one.example)):
            yield _about(row, Question(case=case, kind=Kind.PAYER, key=_key(*one[:2]), payer=one.payer))


def _accounts(case: Case, calculation: CaseCalculation) -> Iterator[Question]:
    for account, *_ in account_questions(case, calculation):
        text = f"What do you mostly use {account_in_words(account)} for?"
        yield Question(case=case, kind=Kind.ACCOUNT, key=_key("account", account.pk), text=text, account=account)


def _about(row: Transaction, question: Question) -> Question:
    amount = money(abs(row.amount)).removesuffix(".00")
    question.row, question.money_in, question.wording = row.pk, row.amount > 0, row.description
    question.text = f"{'Who paid you' if row.amount > 0 else 'Who did you pay'} {amount} on {spoken(row.date)}?"
    return question


def choose_questions(case: Case, calculation: CaseCalculation, keys: Collection[str]) -> list[Question]:
    """The suggested questions with these keys. One that has been asked meanwhile is left out."""
    chosen = [question for question in suggest_questions(case, calculation) if question.key in keys]
    known = {*(question.key for question in chosen), *case.questions.values_list("key", flat=True)}
    if not known.issuperset(keys):
        raise ConflictError("One of those questions no longer applies. Look at them again.")
    return chosen


def own_question(case: Case, kind: str, text: str) -> Question:
    """An unsaved question, or a request for a document, in the analyst's own words."""
    return Question(case=case, kind=kind, key=_key(kind, text), text=text)


@transaction.atomic
def ask(case: Case, questions: list[Question], *, by: User) -> list[Question]:
    """Release the questions, and return those that were not open already."""
    lock_case(case, expecting=OPEN_TO_APPLICANT)
    unsettled = set(case.questions.filter(status__in=Question.UNSETTLED).values_list("key", flat=True))
    new = [question for question in questions if question.key not in unsettled]
    if len(unsettled) + len(new) > MAX_UNSETTLED:
        raise InputError(f"A case may have up to {MAX_UNSETTLED} questions open.")
    for question in new:
        question.asked_by = by
        question.save()
    if new:
        ids = [question.pk for question in new]
        log_event(case, "ask", "Asked the applicant", by=by, text="\n".join(map(str, new)), questions=ids)
    return new


def lock_question(question: Question, *, expecting: Collection[str]) -> None:
    """Lock its case, and reload it."""
    lock_case(question.case, expecting=OPEN_TO_APPLICANT)
    question.refresh_from_db(fields=["status", "choice", "answer"])
    if question.status not in expecting:
        state = "not been answered" if question.status == Question.Status.OPEN else f"already been {question.status}"
        raise ConflictError(f"That question has {state}.")


@transaction.atomic
def withdraw_question(question: Question, *, by: User) -> None:
    lock_question(question, expecting=[Question.Status.OPEN])
    question.status, question.settled_by = Question.Status.WITHDRAWN, by
    question.save(update_fields=["status", "settled_by"])
    log_event(question.case, "unask", "Withdrew a question", by=by, text=question.text, question=question.pk)


def _key(*subject: object) -> str:
    return hashlib.sha256(repr(subject).encode()).hexdigest()[:24]
