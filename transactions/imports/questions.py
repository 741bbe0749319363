"""What a person must answer before a file can be imported: how to read it, and whose it is."""

from transactions.formats.reading import Reading
from transactions.ledger.models import Statement

QUESTIONS = {
    "reading": "Its dates and columns need checking.",
    "customer": "It does not name its customer.",
    "account": "It does not name its account.",
}


class QuestionsOpenError(Exception):
    """A person must answer something before the import can go on."""


def describe_questions(questions: set[str]) -> str:
    return " ".join(text for question, text in QUESTIONS.items() if question in questions)


def open_questions(statement: Statement, reading: Reading) -> set[str]:
    """The keys of the `QUESTIONS` that neither the file nor a person has answered."""
    names_no_customer = not reading.application and any(not summary.customer for summary in reading.accounts)
    names_no_account = any(not (summary.account or summary.customer) for summary in reading.accounts)
    asked = {
        "reading": (reading.in_doubt or statement.options.get("check_first"))
        and not statement.options.get("confirmed"),
        "customer": names_no_customer and not statement.customer,
        "account": names_no_account and not (statement.account or statement.options.get("default_account")),
    }
    return {question for question, is_open in asked.items() if is_open}
