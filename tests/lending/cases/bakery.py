import json
from datetime import timedelta
from functools import partial

from django.utils import timezone

from lending.scoring.policy import Policy

# With no living allowance, all that the bakery has left over is there for lenders.
bakery_policy = partial(Policy, living_allowance=0)
WEEK = (
    (0, 4500, "EFTPOS SETTLEMENT"),
    (2, 500, "DIRECT CREDIT HARBOUR CAPITAL"),
    (6, -3500, "BPAY FLOUR MILL SUPPLIES"),
)


def bakery_rows(end, *, weeks=52, week=WEEK, opening=10_000):
    """(ISO date, amount, description, balance) for each row of a business whose every week is the same."""
    rows, balance = [], opening
    for number in range(weeks):
        for day, amount, description in week:
            balance += amount
            rows.append((str(end - timedelta(days=7 * (weeks - number) - 1 - day)), amount, description, balance))
    return rows


def application(**more):
    rows = bakery_rows(timezone.localdate() - timedelta(days=1))
    transactions = [
        {"Sha": f"S{number}", "Date": day, "Amount": amount, "Description": text, "Balance": balance}
        for number, (day, amount, text, balance) in enumerate(rows)
    ]
    account = {"Bank": "Suncorp", "AccountName": "Everyday", "AccountNumber": "555010", "Transactions": transactions}
    terms = {
        "ApplicationId": "A-7",
        "BusinessName": "Wren Bakery",
        "LoanAmount": 20000,
        "TermMonths": 12,
        "Rate": 0.125,
    }
    return json.dumps(terms | {"IndustryCategory": "Bakery", "BankAccounts": [account]} | more)
