from datetime import date

import polars as pl
import pytest

from ml.enrichment.enrich import enrich
from ml.enrichment.lists import ListedName, Lists, default_lists
from ml.enrichment.text import normalise_names
from ml.enrichment.vocabulary import Kind
from ml.simulator.simulate import simulate

SAME_PARTY = {
    "quill fitouts": [
        "+PAYMENT FROM QUILL FITOUTS INV 2210",
        "+Fast Transfer From Quill Fitouts Pty Ltd bathroom",
        "+INTER-BANK CREDIT INV 884 QUILL FITOUTS",
        "+DEPOSIT-OSKO PAYMENT 2048812 QUILL FITOUTS second half",
        "+Osko Deposit 14MAR 10:22 Inv 9 Quill Fitouts P/L",
        "+TRANSFER IN - QUILL FITOUTS",
        "+You received a payment from Quill Fitouts",
        "+INWD TXN/TRANSFER FROM QUILL FITOUTS/BATCH 12",
        "+WEBPAY PAYMENT FROM QUILL FITOUTS PTY LTD",
    ],
    "john smith": ["+Transfer from MR JOHN ANDREW SMITH kitchen", "+Osko Payment - Receipt 9921 John A Smith"],
    "liam tran": ["+Liam Tran - final payment", "+TRAN 1204 TRANSFER FROM LIAM TRAN"],
    "k tran": ["+TRANSFER FROM K TRAN INV 12"],
    "bunnings": [
        "-BUNNINGS 314000 ALEXANDRIA AUS Card xx4410 Value Date: 01/07/2026",
        "-V1180 24/09 BUNNINGS WAREHOUSE DUBBO",
    ],
    "sportsbet": ["-VISA DEBIT PURCHASE SPORTSBE", "-POS W/D SPORTSBET-06:46"],
    "australian taxation office": ["-WITHDRAWAL ONLINE 14 BPAY TAX OFFIC", "-BPAY BILL PAYMENT AUSTRALIAN TAX"],
    "ondeck": ["-Direct Debit 123456 ON DECK CAPITA 12331", "-PAYMENT BY AUTHORITY TO OnDeck 77"],
    "zorro lane": ["-SQ *ZORRO LANE Bondi Junction NS AUS", "-EFTPOS ZORRO LANE         NEWTOWN      AU"],
    "account 9054": [
        "-Transfer to xx9054 CommBank app Bills",
        "-FUNDS TFER TRANSFER 123456 TO 012345679054",
        "+INTERNET TRANSFER FROM 105269054 to cover bills",
    ],
    "strata plan 48213": ["+DIRECT CREDIT STRATA PLAN 48213 WO 5521", "+Transfer from Owners Corp SP48213"],
    "card settlements": ["+POS 123456 14 JUN", "+MERCHANT SETTLEMENT 12 WREN BAKERY"],
    "lumi": ["+Direct Credit 943988 LUMI Facility 44529", "+LUMI FUNDING 12", "-Lumi Finance Pty Ltd"],
    "cash deposits": ["+CASH DEPOSIT BRANCH NEWTOWN", "+ATM DEPOSIT NORWOOD SA"],
    "muller backerei": ["-Müller Bäckerei GmbH Rechnung 17", "-MULLER BACKEREI 0412"],
    "東京電力": ["-東京電力 1234", "-東京電力 99"],
    "bet365": ["-BET365 DARWIN", "-PAYPAL *BET365 4029357733"],
}


@pytest.mark.parametrize("key", SAME_PARTY)
def test_one_party_has_one_key_in_any_banks_wording(enriched, key):
    assert set(enriched(*SAME_PARTY[key])["counterparty"]) == {key}


@pytest.mark.parametrize(
    "name",
    [
        *("Tools Direct Pty Ltd", "Tools Direct", "Factory Direct Flooring", "Direct Timber Supplies", "Tiles Online"),
        *("Harbour Card Company", "Coastal Transfer Services", "Easy Pay Solutions", "Metro Safe Deposit Pty Ltd"),
        *("Olive Branch Cafe", "Swift Plumbing", "Kestrel Phone Repairs Pty Ltd", "Wattle Credit Union"),
    ],
)
def test_a_name_keeps_its_words_that_banks_use_too_and_they_name_no_channel(enriched, name):
    channels = {
        f"+Direct Credit 123456 {name.upper()} INV 22": "direct_credit",
        f"-Transfer to {name} NetBank stock": "transfer",
        f"-VISA PURCHASE {name.upper()} NEWTOWN AU": "card",
        f"-{name.upper()} DIRECT DEBIT 99812": "direct_debit",
        f"+Osko Deposit Inv 9 {name}": "osko",
    }
    rows = enriched(*channels)
    assert set(rows["counterparty"]) == set(normalise_names([name]))
    assert rows["channel"].to_list() == list(channels.values())


def test_the_banks_wording_and_a_message_beside_a_name_stay_out_of_it(enriched):
    expected = {
        "+ZORRO DIRECT DEPOSIT 12": "zorro",
        "-ZORRO DIRECT D": "zorro",
        "-ZORRO ONLINE PAYMENT 12": "zorro",
        "+Transfer from Zorro deposit roofing": "zorro",
        "-Transfer to J Smith online plumbing": "j smith",
        "-Direct Debit 12 ZORRO EZIDEBIT PTY LTD": "zorro",
        "-Direct Debit 12 SHIFT PAYMENTS PTY LTD": "shift",
        "-Visa Purchase TMR ONLINE BRISBANE": "transport main roads",
    }
    assert dict(zip(expected, enriched(*expected)["counterparty"], strict=True)) == expected


def test_different_parties_do_not_collide(enriched):
    rows = enriched(
        "-PAYPAL *BAG BOOKS",
        "-PAYPAL *TOYMAKER",
        "-Transfer to xx9054",
        "-Transfer to xx1111",
        "-Transfer to Smith Plumbing",
        "-Transfer to Smith Electrical",
        "-Transfer to Ann Smith Bunnings receipts",
        "-BUNNINGS 12",
        "-DEB SQ *FLOOR DECOR",
        "-XQ CARD PAYMENT TO DOUGHNOTTS",
        "-XQ CARD PAYMENT TO ZORRO",
        "-EFTPOS SUSHI BAR WESTFIELD BONDI",
        "-BPAY WESTFIELD rent",
    )
    assert rows["counterparty"].n_unique() == len(rows)


def test_keys_follow_the_true_parties_of_simulated_statements():
    rows = enrich(simulate(customers=12, months=4, seed=3, end=date(2026, 6, 30), simple=True).rows)
    rows = rows.filter(pl.col("party") != "", ~pl.col("category").is_in(["BANK_FEES", "INCOME_CHEQUE"]))
    usual_key = pl.col("counterparty").mode().first().over("customer", "party")
    usual_party = pl.col("party").mode().first().over("customer", "counterparty")
    assert rows.select((pl.col("counterparty") == usual_key).mean()).item() > 0.96
    assert rows.select((pl.col("party") == usual_party).mean()).item() > 0.96


def test_kinds_come_from_lists_and_trade_words_but_a_name_alone_makes_no_lender(enriched):
    expected = {
        "+Transfer from CAPITAL CITY BUILDERS": "business",
        "+Direct Credit 12 NORTHCOTE FINANCE": "business",
        "-Direct Debit 123 SHIFT 9918": "lender",
        "-Direct Debit 123 SHIFT ELECTRICAL 9918": "supplier",
        "+Direct Credit 361882 TYRO SETTLEMENT": "processor",
        "+PAYPAL WORKING CAPIT 10229": "lender",
        "+PAYPAL AUSTRALIA 10229": "processor",
        "-Direct Debit 1 CREDIT24 88": "payday_lender",
        "-DEPUTY COMMISSIONER OF TAX": "tax_office",
        "-Direct Debit 1 HIGHLAND SUPERANN 88": "super_fund",
        "-WOOLWORTHS INSURANCE 12": "insurer",
        "+Osko Payment R DALY": "person",
    }
    assert dict(zip(expected, enriched(*expected)["kind"], strict=True)) == expected


def test_the_end_of_another_name_is_not_taken_for_a_listed_name_cut_short(enriched):
    rows = enriched("-EFTPOS ISTANBUL RESTAURAN", "-EFTPOS ZORRO CONNECT", "-Transfer to John Dee")
    assert rows["counterparty"].to_list() == ["istanbul restauran", "zorro connect", "john dee"]


def test_tags_survive_a_cut_and_are_not_given_for_lookalikes(enriched):
    expected = {
        "-MONTHLY ACCOUNT FE": "bank_fee",
        "+Received from SAV 40018823": "own_transfer",
        "-INTERNET EXTERNAL TRANSFER TO 85": "",
        "+TRANSFER FROM OWNERS CORP SP25 INV-1809": "invoice",
    }
    assert dict(zip(expected, enriched(*expected)["tag"], strict=True)) == expected


def test_an_admins_entries_are_matched_as_text_and_the_watch_list_wins(enriched):
    added = (
        ListedName("Zed (Aust) Funding Pty Ltd", Kind.LENDER),
        ListedName("Bunnings", Kind.WATCH_LIST),
        ListedName("*", Kind.LENDER),
    )
    lists = Lists(default_lists().entries + added)
    rows = enriched("-DD ZED AUST FUNDING 12", "-BUNNINGS 12", "-SQ *CORNER CAFE", lists=lists)
    assert rows["kind"].to_list() == ["lender", "watch_list", "consumer"]


def test_empty_lists_leave_only_what_the_words_say(enriched):
    assert enriched("-PROSPA 12", lists=Lists(()))["kind"].to_list() == ["business"]


def test_every_default_name_is_recognised_in_a_direct_debit(enriched):
    entries = default_lists().entries
    rows = enriched(*(f"-Direct Debit 123456 {entry.name.upper()} 9912001" for entry in entries))
    keys = normalise_names([entry.same_as or entry.name for entry in entries])
    missed = [entry.name for entry, key, found in zip(entries, keys, rows["counterparty"], strict=True) if key != found]
    assert missed == []


def test_a_registers_name_gives_the_key_of_the_statements_wording(enriched):
    names = ["The Trustee for O'Hara & Sons Pty. Ltd.", "OHARA AND SONS P/L"]
    assert {*normalise_names(names), *enriched("+Transfer from O'HARA & SONS inv 4")["counterparty"]} == {"ohara sons"}
