from datetime import timedelta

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
