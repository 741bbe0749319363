"""What a person must answer before a file can be imported: how to read it, and whose it is."""

from core.errors import InputError
from core.notifications.inbox import notify
from transactions.formats.reading import Reading
from transactions.imports import match_accounts
from transactions.ledger.models import Statement

QUESTIONS = {
    "reading": "Its dates and columns need checking.",
    "customer": "It does not name its customer.",
    "account": "It does not name its account.",
    "other_account": "It names another account than the one that was chosen.",
}


class QuestionsOpenError(InputError):
    """A person must answer something before the import can go on."""

    def __init__(self, questions: set[str], reading: Reading) -> None:
        super().__init__(" ".join(text for question, text in QUESTIONS.items() if question in questions))
        self.questions, self.reading = questions, reading


def check_answered(statement: Statement, reading: Reading) -> None:
    if questions := open_questions(statement, reading):
        raise QuestionsOpenError(questions, reading)


def wait_for_answer(statement: Statement, question: InputError) -> None:
    statement.status, statement.warnings = Statement.Status.WAITING, [str(question)]
    statement.options["overruled"] = isinstance(question, QuestionsOpenError) and "other_account" in question.questions


def open_questions(statement: Statement, reading: Reading) -> set[str]:
    """The keys of the `QUESTIONS` that neither the file nor a person has answered."""
    options, summaries, chosen = statement.options, reading.accounts, statement.account
    names_no_customer = not reading.application and any(not summary.customer for summary in summaries)
    names_no_account = any(not (summary.account or summary.customer) for summary in summaries)
    asked = {
        "reading": (reading.in_doubt or options.get("check_first")) and not options.get("confirmed"),
        "customer": names_no_customer and not statement.customer,
        "account": not (chosen or options.get("default_account"))
        and (names_no_account or match_accounts.is_new_feed(statement.customer, summaries)),
        "other_account": chosen and match_accounts.overrules(summaries, chosen, insist=options.get("insist", False)),
    }
    return {question for question, is_open in asked.items() if is_open}


def tell_uploader(statement: Statement) -> None:
    """Say that a file has stopped at a question, if it was so slow that they may have left its page."""
    if statement.options.get("is_slow"):
        text = f"{statement} needs your answer before it is imported."
        notify([statement.uploaded_by], text, statement.get_absolute_url(), about=statement, by=None)
