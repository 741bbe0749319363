import hashlib

import pytest

from lending.cashflow.analysis import analyse
from lending.cashflow.books import CaseAccount, PairRuling
from ml.behaviour.business_days import bank_holidays
from tests.lending.cashflow.sketches import books, guess, row

OWN = {"tag": "own_transfer"}


def pairs(rows, **options):
    return sorted(pair[:2] for pair in analyse(books(rows, **options)).transfers.pairs)


def legs(sent, received, *, day=0, days=0, out=None, into=None):
    return [
        guess(day, -500, "TRANSFER_OUT", sent, **(out or {})),
        guess(day + days, 500, "INCOME_INVOICE", received, account="saver", **(into or {})),
    ]


@pytest.mark.parametrize(("day", "paired"), [(100, True), (351, True), (149, True), (114, False)])
def test_public_holidays_are_not_business_days(day, paired):
    """Six days from just before Easter, Christmas and the King's Birthday, and from an ordinary Wednesday."""
    assert bool(pairs(legs("Transfer to xx8844", "Transfer from xx2222", day=day, days=6))) == paired


@pytest.mark.parametrize(
    "rows",
    [
        legs("Transfer to xx8844", "Transfer from xx2222"),
        legs("Internet transfer 5530918", "Deposit 5530918"),
        legs(
            "To Wattle Joinery",
            "WATTLE JOI",
            out={"counterparty": "wattle joinery"},
            into={"counterparty": "wattle joi"},
        ),
        legs("Linked account", "Linked account", out=OWN, into=OWN),
        legs("BPAY WATTLE CARDS 4411", "PAYMENT RECEIVED THANK YOU", out={"counterparty": "wattle cards"}),
    ],
    ids=["digits", "reference", "truncated name", "wording", "card repayment"],
)
def test_a_cue_makes_a_pair_and_keeps_it_out_of_revenue(rows):
    analysis = analyse(books(rows))
    assert (analysis.value("own_transfer_pairs"), analysis.value("true_revenue")) == (1, 0)


def test_equal_amounts_alone_are_no_transfer():
    rows = [
        guess(0, -500, "SUPPLIERS", "Transfer to Gum Timber CommBank app", counterparty="gum timber"),
        guess(0, 500, "INCOME_INVOICE", "Transfer from Ada Ng CommBank app", counterparty="ada ng", account="saver"),
    ]
    assert pairs(rows) == []


def test_the_holders_name_printed_beside_two_strangers_is_no_cue():
    rows = [
        guess(0, -500, "SUPPLIERS", "Gum Timber WATTLE JOINERY", counterparty="gum timber"),
        guess(0, 500, "INCOME_INVOICE", "Ada Ng WATTLE JOINERY", counterparty="ada ng", account="saver"),
    ]
    assert pairs(rows) == []


@pytest.mark.parametrize(("days", "found"), [(5, 1), (6, 0)])
def test_legs_are_at_most_three_business_days_apart(days, found):
    assert len(pairs(legs("Transfer to xx8844", "Transfer from xx2222", day=4, days=days))) == found


def test_each_row_pairs_once_and_with_the_nearest():
    sent = "Transfer to xx8844", "Transfer from xx2222"
    rows = [*legs(*sent), *legs(*sent, day=1), guess(1, -500, "TRANSFER_OUT", sent[0])]
    assert pairs(rows) == [(0, 1), (2, 3)]


def test_a_transfer_to_another_account_does_not_steal_a_leg():
    rows = [
        guess(0, -500, "TRANSFER_OUT", "Transfer to xx7007", **OWN),
        guess(0, 500, "OTHER", "Transfer", account="saver", **OWN),
    ]
    assert pairs(rows) == []


def test_account_numbers_are_learnt_where_files_give_none():
    unnumbered = (CaseAccount("trading", "Trading"), CaseAccount("saver", "Saver"))
    sent = "Transfer to xx8844", "Transfer from xx2222"
    rows = [one for day in (0, 7, 14) for one in legs(*sent, day=day, out=OWN, into=OWN)]
    rows += [
        guess(21, -90, "TRANSFER_OUT", sent[0], **OWN),
        guess(21, -70, "TRANSFER_OUT", "Transfer to xx7007", **OWN),
    ]
    transfers = analyse(books(rows, accounts=unnumbered)).transfers
    assert len(transfers.pairs) == 3
    assert [account.number for account in transfers.missing_accounts] == ["7007"]


@pytest.mark.parametrize(("other", "is_missing"), [("saver", False), ("trading", True)])
def test_an_account_that_only_a_private_one_deals_with_is_not_the_business_s(other, is_missing):
    rows = [
        guess(0, -300, "TRANSFER_OUT", "Transfer to xx7007", account="saver", **OWN),
        guess(9, 900, "INCOME_INVOICE", "Transfer from xx7007", account=other, **OWN),
    ]
    analysis = analyse(
        books(rows, accounts=(CaseAccount("trading", "Trading"), CaseAccount("saver", "Home", is_private=True)))
    )
    assert (bool(analysis.transfers.missing_accounts), analysis.value("true_revenue")) == (is_missing, 0)


def test_credits_from_a_missing_account_are_not_revenue_and_cards_are_not_missing():
    analysis = analyse(
        books(
            [
                guess(0, 900, "INCOME_INVOICE", "Funds transfer 118 from 063-000 55557007", **OWN),
                guess(1, -300, "TRANSFER_OUT", "Transfer to xx7007", **OWN),
                guess(2, -200, "TRANSFER_OUT", "Transfer to xx3131 credit card", **OWN),
            ]
        )
    )
    assert analysis.transfers.missing_accounts == [("7007", [0, 1], 900_00, 300_00)]
    assert analysis.value("true_revenue") == 0


def test_a_person_outranks_the_wording_of_an_unpaired_row():
    analysis = analyse(books([row(0, 900, "INCOME_INVOICE", "Transfer from xx7007", **OWN)]))
    assert (analysis.value("true_revenue"), analysis.value("missing_accounts")) == (900_00, 0)


def test_an_analyst_can_undo_a_pair_or_make_one():
    undone = books(legs("Transfer to xx8844", "Transfer from xx2222"), rulings=(PairRuling(0, 1, False),))
    assert analyse(undone).value("true_revenue") == 500_00
    assert pairs(legs("Payment", "Deposit", days=20), rulings=(PairRuling(0, 1, True),)) == [(0, 1)]


@pytest.mark.parametrize(("version", "paired"), [(1, True), (2, False)])
def test_three_digits_name_an_account_only_when_an_earlier_decision_is_replayed(version, paired):
    assert bool(pairs(legs("Transfer to xx844", "Transfer from xx222"), version=version)) == paired


def test_three_digits_that_keep_arriving_in_an_account_are_learnt_as_its_number():
    rows = [leg for day in (0, 7, 14) for leg in legs("Transfer to xx844", "Deposit", day=day, out=OWN, into=OWN)]
    transfers = analyse(books(rows)).transfers
    assert [pair.cue for pair in transfers.pairs] == ["account digits"] * 3


def test_a_cards_repayment_pairs_with_no_wording_from_version_2():
    rows = [
        guess(0, -500, "TRANSFER_OUT", "Visa 4564", channel="card"),
        guess(1, 500, "OTHER", "Payment Received, Thank You", account="saver", counterparty="received"),
    ]
    assert (pairs(rows), pairs(rows, version=1)) == ([(0, 1)], [])


def test_the_holders_name_alone_does_not_take_a_sale_out_of_revenue():
    sale = guess(0, 500, "INCOME_INVOICE", "MILK SUPPLY WATTLE JOINERY", kind="own_business", **OWN)
    assert analyse(books([sale, guess(1, -5, "SUPPLIERS")])).value("true_revenue") == 500_00


def test_the_holidays_are_those_that_stored_decisions_were_made_with():
    assert hashlib.sha256(" ".join(map(str, bank_holidays())).encode()).hexdigest()[:16] == "762836b6c8ed8b53"


def paid_out(wording, sizes=(410, 520, 630), *, days=1):
    """Sales in a processor's account, each paid out to the bank."""
    processor = {"counterparty": "paypal", "kind": "processor"}
    return [
        one
        for week, size in enumerate(sizes)
        for one in (
            guess(7 * week + 1, size, "INCOME_INVOICE", "Buyer", account="saver"),
            guess(7 * week + 1, -size, "SUPPLIERS", wording, account="saver"),
            guess(7 * week + 1 + days, size, "INCOME_CASH", "PAYPAL AUSTRALIA", **processor),
        )
    ]


@pytest.mark.parametrize("wording", ["", "STRIPE PAYOUT", "General Withdrawal"])
def test_a_sale_counts_once_where_the_processors_statement_is_beside_the_banks(wording):
    rows = [*paid_out(wording), guess(9, -100, "SUPPLIERS")]
    now, before = analyse(books(rows)), analyse(books(rows, version=2))

    assert (now.value("true_revenue"), now.value("operating_expenses")) == (1560_00, 100_00)
    assert before.value("true_revenue") == 3120_00


@pytest.mark.parametrize("rows", [paid_out("Reece Plumbing"), paid_out("", (500, 500)), paid_out("", days=-1)])
def test_a_payment_that_only_equals_a_payout_is_not_paired(rows):
    assert not pairs(rows)


def test_a_payout_can_be_unpaired():
    assert pairs(paid_out(""), rulings=(PairRuling(1, 2, False),)) == [(4, 5), (7, 8)]


def repaid_loan(category):
    return [
        one
        for day in range(14, 364, 28)
        for one in (
            guess(day, -2100, category, "Transfer to xx8844", **OWN),
            guess(day, 2100, "OTHER", "Transfer from xx2222", account="saver", **OWN),
            guess(day + 9, -470, "BANK_FEES", "Interest charged", account="saver", tag="interest"),
            guess(day + 2, -3000, "SUPPLIERS", "Stock"),
        )
    ]


@pytest.mark.parametrize("category", ["LOAN_REPAYMENT", "TRANSFER_OUT"])
def test_a_debt_still_counts_when_the_loans_own_statement_is_supplied(category):
    analysis = analyse(books(repaid_loan(category), loans=("saver",)))

    assert (analysis.value("loan_repayments"), analysis.value("operating_expenses")) == (13 * 2100_00, 13 * 3000_00)
    assert analysis.value("yearly_debt_cost") >= 12 * 2100_00
    assert analyse(books(repaid_loan(category), loans=("saver",), version=2)).value("loan_repayments") == 0


def test_sweeps_into_a_line_of_credit_are_not_repayments():
    drawn = [
        one
        for day in (30, 100)
        for one in (
            guess(day, -9000, "TRANSFER_OUT", "Transfer to xx2222", account="saver", **OWN),
            guess(day, 9000, "OTHER", "Transfer from xx8844", **OWN),
        )
    ]
    analysis = analyse(books(repaid_loan("TRANSFER_OUT") + drawn, loans=("saver",)))

    assert (analysis.value("loan_repayments"), analysis.value("operating_expenses")) == (0, 13 * 3470_00)
