"""Which accounts are loans. What a loan has left to repay is a debt, and says nothing about the cash in the bank."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from lending.cashflow.books import Books
from ml.behaviour.accounts import describe_accounts
from ml.enrichment.vocabulary import AccountType


def with_loan_accounts(books: Books, stated_types: Mapping[str, str]) -> Books:
    """`stated_types` has the types that a person gave, by account key. Books of nothing but loans are left alone."""
    loans = {key for key, kind in stated_types.items() if kind == AccountType.LOAN}
    highest = dict(books.rows.group_by("account").agg(pl.col("balance").max()).iter_rows())
    names = {account.key: account.name for account in books.accounts}
    always_owing = {
        key
        for key, balance in highest.items()
        if balance is not None and balance <= 0 and not stated_types.get(key) and "overdraft" not in names[key].lower()
    }
    if always_owing:
        rows = books.rows.with_columns(
            customer=0, account_name=pl.col("account").replace_strict(names), account_type=pl.lit("")
        )
        loans |= always_owing.intersection(describe_accounts(rows).filter(account_type=AccountType.LOAN)["account"])
    return replace(books, loans=tuple(sorted(loans))) if highest.keys() - loans else books
