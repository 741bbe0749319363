"""The plain questions of a case's review: who a payer is, and whether an account is private."""

from typing import NamedTuple

import polars as pl

from lending.cases.figure_rows import categories_by_direction, transactions_by_id
from lending.cases.models import Case
from lending.scoring.calculation import CaseCalculation
from lending.scoring.review_priority import PayerQuestion
from ml.behaviour.accounts import describe_accounts
from ml.enrichment.vocabulary import AccountType
from transactions.ledger.models import Account, Category, Transaction

# Each plain answer, with the cash-flow role that it means. Keyed by whether the money is coming in.
ANSWERS = {
    True: {"A customer": "revenue", "A lender": "funding", "The owner": "funding", "Not income": "neutral"},
    False: {
        "A cost": "operating",
        "A lender": "debt_service",
        "The owner": "drawings",
        "Own account": "neutral",
    },
}
# Where the model has no opinion between the categories of a role.
USUAL_CATEGORIES = ("INCOME_INVOICE", "SUPPLIERS", "PERSONAL")
# An account is asked about when this share of its debits look like a household's shopping.
LEAST_PRIVATE_SHARE = 0.25


class PayerPrompt(NamedTuple):
    question: PayerQuestion
    example: Transaction
    answers: dict[str, Category]
    choices: list[Category]


class AccountQuestion(NamedTuple):
    account: Account
    seems_private: bool
    private_share: float


def payer_prompts(questions: list[PayerQuestion]) -> list[PayerPrompt]:
    examples, choices = transactions_by_id([question.example for question in questions]), categories_by_direction()
    return [
        PayerPrompt(
            question, example, answer_categories(example, choices[question.money_in]), choices[question.money_in]
        )
        for question in questions
        if (example := examples.get(question.example))
    ]


def answer_categories(example: Transaction, categories: list[Category]) -> dict[str, Category]:
    """Each answer stands for the category of its role that the model finds likeliest."""
    chances = example.probabilities
    ranked = sorted(categories, key=lambda one: (-chances.get(one.code, 0), one.code not in USUAL_CATEGORIES))
    of_role = {category.role: category for category in reversed(ranked)}
    return {words: of_role[role] for words, role in ANSWERS[example.amount > 0].items() if role in of_role}


def account_questions(case: Case, calculation: CaseCalculation) -> list[AccountQuestion]:
    """The accounts that may be private, and that nobody has answered for."""
    accounts = {str(account.pk): account for account in case.customer.accounts.filter(type="")}
    names = {key: account.name for key, account in accounts.items()}
    rows = calculation.books.rows.with_columns(
        customer=0, account_name=pl.col("account").replace_strict(names, default=""), account_type=pl.lit("")
    )
    guess, share = pl.col("account_type"), pl.col("private_share")
    in_doubt = (guess == AccountType.HOUSEHOLD) | (guess == AccountType.TRADING) & (share >= LEAST_PRIVATE_SHARE)
    found = describe_accounts(rows).filter(in_doubt, pl.col("account").is_in(list(accounts))).sort("account")
    return [
        AccountQuestion(accounts[key], kind == AccountType.HOUSEHOLD, private)
        for key, kind, private in found.select("account", guess, share).iter_rows()
    ]
