"""The columns that a person confirmed for an account's files, and when a later file is read with them.

Two banks' files can have one shape and other meanings, so an answer never passes to another account.
"""

import json
from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from transactions.formats.phrases import CARD_PAYMENT, RECEIPT
from transactions.formats.reading import Layout, Reading
from transactions.imports import match_accounts
from transactions.imports.models import RememberedLayout
from transactions.ledger.models import Account, Statement
from transactions.ledger.models.customers import of_visible_customers


def remember(statement: Statement, layout: Layout) -> None:
    """Save the mapping for the statement's accounts, until it is undone. The date order holds only for its own file."""
    statement.remembered_layouts.all().delete()
    RememberedLayout.objects.bulk_create(
        RememberedLayout(statement=statement, account_id=account, signature=layout.signature, mapping=layout.mapping)
        for account in statement.coverages.values_list("account", flat=True)
    )


def candidates(statement: Statement, layout: Layout | None) -> Iterator[tuple[dict[str, int], list[Account]]]:
    """Each mapping that is the latest answer for this layout, with the accounts that the file may be of."""
    if layout is None or any(chosen and chosen.pk is None for chosen in (statement.customer, statement.account)):
        return
    answers = RememberedLayout.objects.filter(signature=layout.signature).exclude(statement__status="removing")
    if statement.account:
        answers = answers.filter(account=statement.account)
    elif statement.customer:
        answers = answers.filter(account__customer=statement.customer)
    else:
        answers = answers.filter(mapping__has_key="customer")
    if statement.uploaded_by:
        answers = answers.filter(of_visible_customers(statement.uploaded_by, "account__customer"))
    latest = {answer.account_id: answer for answer in answers.select_related("account__customer").order_by("pk")}
    accounts = defaultdict(list)
    for answer in latest.values():
        accounts[json.dumps(answer.mapping)].append(answer.account)
    for mapping, owners in accounts.items():
        yield json.loads(mapping), owners


def account_of(statement: Statement, reading: Reading, accounts: list[Account]) -> Account | None:
    """The one of `accounts` that was chosen for the file, or that it names, or that it would go to by default."""
    if statement.account:
        return statement.account
    by_holder = defaultdict(list)
    for account in accounts:
        by_holder[None if statement.customer else account.customer.name.casefold()].append(account)
    for summary in reading.accounts:
        holder = None if statement.customer else (summary.customer or "").strip().casefold()
        is_placed = summary.account or summary.customer or statement.options.get("default_account")
        if is_placed and (named := match_accounts.named_by(summary, by_holder[holder], reading.accounts)):
            return named[0]
    return None


def prevails(recalled: Reading, own: Reading, account: Account) -> bool:
    """Whether the `recalled` reading stands against the file's `own`. The one that does gets a warning that says so."""
    columns = f"The columns that were confirmed earlier for {account}"
    if own.reconciled and not recalled.reconciled:
        own.warnings.append(f"{columns} were not used, because this file's balances tie only without them.")
    elif recalled.reconciled is False and own.reconciled is None and len(own.rows):
        own.doubt(f"{columns} were not used, because this file's balances do not tie with them.")
    elif not recalled.reconciled and _turns_receipts(recalled, own):
        own.doubt(f"{columns} were not used, because they would turn this file's receipts into spending.")
    else:
        recalled.warnings.append(f"{columns} were used. To change them, upload the file and ask to check it first.")
        return True
    return False


def _turns_receipts(recalled: Reading, own: Reading) -> bool:
    """Whether rows that are written and described as money in would become money out."""
    received = own.rows.filter(pl.col("amount") > 0)
    turned = received.join(recalled.rows.filter(pl.col("amount") < 0), on="line", how="semi")["description"]
    return turned.str.contains(CARD_PAYMENT).any() or 3 * turned.str.contains(RECEIPT).sum() > len(received)
