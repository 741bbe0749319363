"""Transactions as application documents, with the category that each has now."""

import json
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from core.audit.trail import record
from core.db import bulk
from core.errors import InputError
from core.money import to_text
from transactions.imports.fingerprints import shas_of
from transactions.ledger.models import Account, Customer, Transaction

COLUMNS = ("id", "account_id", "external_id", "date", "amount", "description", "balance", "category_id", "source")


def documents_response(rows: QuerySet[Transaction], *, by: User) -> StreamingHttpResponse:
    """A document is about one business. Where `rows` span several, each is a line of a JSON Lines file."""
    customers = list(Customer.objects.filter(pk__in=rows.values("customer")).order_by("pk"))
    if not customers:
        raise InputError("No rows match, so there is nothing to export.")
    record("export", by=by, what="transactions", format="application", customers=len(customers))
    name, kind = ("application.json", "json") if len(customers) == 1 else ("applications.jsonl", "jsonl")
    return StreamingHttpResponse(
        (json.dumps(document_of(customer, rows), ensure_ascii=False) + "\n" for customer in customers),
        content_type=f"application/{kind}",
        headers={"Content-Disposition": str(content_disposition_header(as_attachment=True, filename=name))},
    )


def document_of(customer: Customer, rows: QuerySet[Transaction]) -> dict[str, Any]:
    # A fingerprint counts identical rows, so it needs those that the filter leaves out too.
    stored = Transaction.objects.ready().filter(customer=customer).in_order()
    theirs = bulk.load(stored, *COLUMNS, "customer_id", "confidence")
    theirs = theirs.with_columns(sha=shas_of(theirs, account=["customer_id"]))
    chosen = theirs.join(bulk.load(rows.filter(customer=customer), "id"), on="id", how="semi", maintain_order="left")
    accounts = Account.objects.in_bulk(chosen["account_id"].unique().to_list())
    return {
        "ApplicationId": f"customer-{customer.pk}",
        "BusinessName": customer.name,
        **({"Abn": customer.abn} if customer.abn else {}),
        "IndustryCategory": customer.industry,
        "BankAccounts": [
            {
                "Bank": accounts[account].bank,
                "AccountName": accounts[account].name,
                "AccountNumber": accounts[account].number,
                "Currency": accounts[account].currency,
                "Transactions": [_transaction(row, is_whole=len(chosen) == len(theirs)) for row in held.to_dicts()],
            }
            for (account,), held in chosen.partition_by("account_id", as_dict=True).items()
        ],
    }


def _transaction(row: dict[str, Any], *, is_whole: bool) -> dict[str, Any]:
    """Balances go only with a whole history, since those of a filtered one would not tie."""
    return {
        "Sha": row["sha"],
        "Date": row["date"].isoformat(),
        "Amount": to_text(row["amount"]),
        "Description": row["description"],
        **({"Balance": to_text(row["balance"])} if is_whole and row["balance"] is not None else {}),
        "FinalClassification": row["category_id"],
        "Source": row["source"],
        "Confidence": round(row["confidence"], 6) if row["source"] == Transaction.Source.MODEL else None,
    }
