"""An analyst's verdict on an applicant's answer. Only an accepted one can change the case."""

from django.contrib.auth.models import User
from django.db import transaction

from core.errors import ConflictError, InputError
from lending.cases import adjustments
from lending.cases.assessments import rows_of
from lending.cases.models import Case
from lending.cases.questions import answer_categories
from lending.cases.timeline import log_event
from lending.intake.models import Question
from lending.intake.questions import PAYER_CHOICES, ask, choices_of, lock_question, own_question
from transactions.ledger.models import Action, Category, Transaction

Kind, Status = Question.Kind, Question.Status


def row_of(question: Question) -> Transaction | None:
    """None if its statement has been undone, or is no longer in the case."""
    return rows_of(question.case).filter(pk=question.row).select_related("category").first() if question.row else None


def claimed_category(question: Question) -> Category | None:
    """The category that the applicant's choice stands for, if it stands for one."""
    row = row_of(question)
    if row is None or not question.choice:
        return None
    _, answer = PAYER_CHOICES[row.amount > 0][question.choice]
    return answer_categories(row, list(Category.objects.for_amount(row.amount))).get(answer)


def answer_in_words(question: Question) -> str:
    return "\n".join(filter(None, [choices_of(question).get(question.choice), question.answer]))


@transaction.atomic
def accept_claim(question: Question, *, category: Category | None, by: User) -> Action | None:
    """Accept the answer, and label what it was about with `category`, as the analyst's own act. Returns that act."""
    lock_question(question, expecting=[Status.ANSWERED])
    action = _apply(question, question.case, category, by=by)
    _settle(question, Status.ACCEPTED, "", by=by)
    return action


@transaction.atomic
def reject_claim(question: Question, *, reason: str, by: User) -> None:
    if not reason.strip():
        raise InputError("Say why the answer is rejected. The applicant does not see it.")
    lock_question(question, expecting=[Status.ANSWERED])
    _settle(question, Status.REJECTED, reason, by=by)
    if question.kind == Kind.DOCUMENT:  # It is still wanted.
        ask(question.case, [own_question(question.case, question.kind, question.text)], by=by)


def _apply(question: Question, case: Case, category: Category | None, *, by: User) -> Action | None:
    if question.account and not question.account.type and case.is_workable:
        return adjustments.answer_account(case, question.account, is_private=question.choice == "private", by=by)
    if category is None:
        return None
    if not case.is_workable:
        raise ConflictError(
            f"The rows of a case that is {case.get_status_display().lower()} cannot be labelled from it."
        )
    if (row := row_of(question)) is None:
        raise InputError("This question is not about a payment in the case, so it takes no category.")
    if question.kind == Kind.PAYER and row.source == Transaction.Source.MODEL:
        return adjustments.correct_payer(case, question.payer, category, money_in=row.amount > 0, by=by)
    with_alike = question.kind == Kind.PAYER
    return adjustments.correct_row(case, row.pk, category, revision=row.revision, with_alike=with_alike, by=by)


def _settle(question: Question, status: Question.Status, reason: str, *, by: User) -> None:
    question.status, question.reason, question.settled_by = status, reason, by
    question.save(update_fields=["status", "reason", "settled_by"])
    text = "\n".join(filter(None, [question.text, reason]))
    summary = f"{status.label} the applicant's answer"
    log_event(question.case, "claim", summary, by=by, text=text, question=question.pk, verdict=status)
