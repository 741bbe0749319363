from transactions.ledger.models.categories import Category
from transactions.ledger.models.customers import Account, Customer
from transactions.ledger.models.labels import Action, FirstReview, Label, MovedRow, Split, Tagging
from transactions.ledger.models.statements import Coverage, DuplicateRow, Statement
from transactions.ledger.models.transactions import Counterparty, Transaction, Wording

__all__ = [
    "Account",
    "Action",
    "Category",
    "Counterparty",
    "Coverage",
    "Customer",
    "DuplicateRow",
    "FirstReview",
    "Label",
    "MovedRow",
    "Split",
    "Statement",
    "Tagging",
    "Transaction",
    "Wording",
]
