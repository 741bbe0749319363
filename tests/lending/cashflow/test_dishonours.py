from lending.cashflow.analysis import analyse
from tests.lending.cashflow.sketches import books, guess

RETURNED, FEE = {"tag": "returned_payment"}, {"tag": "dishonour_fee"}


def test_a_debit_its_re_credit_and_its_fee_are_one_event_and_only_the_fee_is_an_expense():
    analysis = analyse(
        books(
            [
                guess(0, -400, "SUPPLIERS", "Direct debit Gum Timber"),
                guess(0, -400, "RENT", "Direct debit Oak Realty"),
                guess(1, 400, "INCOME_INVOICE", "Return Gum Timber", **RETURNED),
                guess(1, -5, "BANK_FEES", "Dishonour fee", **FEE),
                guess(1, -15, "BANK_FEES", "Overdrawn fee", tag="overdrawn_fee"),
            ]
        )
    )
    assert [event.rows for event in analysis.dishonours] == [[0, 2, 3]]
    assert (analysis.value("operating_expenses"), analysis.value("true_revenue")) == (420_00, 0)


def test_two_on_one_day_are_two_and_a_lone_fee_is_a_third():
    rows = [guess(0, -dollars, "SUPPLIERS") for dollars in (40, 60)]
    rows += [guess(1, dollars, "OTHER", **RETURNED) for dollars in (40, 60)]
    rows += [guess(day, -5, "BANK_FEES", **FEE) for day in (1, 1, 30)]
    assert analyse(books(rows)).value("dishonours") == 3


def test_a_misdirected_payment_comes_back_without_being_a_dishonour():
    rows = [guess(0, -80, "SUPPLIERS"), guess(2, 80, "OTHER", "Returned: invalid account", **RETURNED)]
    analysis = analyse(books(rows))
    assert (analysis.value("dishonours"), analysis.value("operating_expenses")) == (0, 0)


def test_a_bounced_repayment_is_flagged():
    rows = [guess(0, -80, "LOAN_REPAYMENT"), guess(1, 80, "OTHER", **RETURNED)]
    assert [flag.key for flag in analyse(books(rows)).flags] == ["dishonoured_repayments"]
