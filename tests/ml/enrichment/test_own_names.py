import pytest

OWN = {"own_names": ["Quill Joinery Pty Ltd", "Oyelaran Quill"], "owners": ["Oyelaran Quill"]}


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("-Transfer to O Quill", "owner"),
        ("-Transfer to OJ QUILL wages", "owner"),
        ("-Osko payment QUILL O", "owner"),
        ("-Transfer to Oyelaran Qui", "owner"),
        ("-Transfer to Oyelaran", "owner"),
        ("-Transfer to xx3107 Oyelaran pay", "owner"),
        ("+OYELARAN QUILL - Osko Deposit - Receipt 950134 me", "owner"),
        ("-Transfer to Martha Quill", "related"),
        ("-Payment to Kaveri Holdings ATF Quill Family Trust", "related"),
        ("+Transfer from QUILL JOINERY TRUST fees", "related"),
        ("+Transfer from QUILL JOINE", "own_business"),
        ("+Transfer from Ann Smith Quill Joinery", "person"),
        ("+Transfer from Ann Smith thanks Oyelaran", "person"),
    ],
)
def test_the_customers_names_are_found_however_they_are_written(enriched, line, kind):
    assert enriched(line, **OWN)["kind"].to_list() == [kind]


def test_every_spelling_of_an_owner_is_one_counterparty(enriched):
    rows = enriched("-Transfer to O Quill", "-Osko payment QUILL O", **OWN)
    assert rows["counterparty"].to_list() == ["oyelaran quill"] * 2


def test_a_payees_name_stops_where_the_businesss_own_begins(enriched):
    rows = enriched("-WITHDRAWAL ONLINE 4964556 PYMT Y Garcia Quill Joinery pay", **OWN)
    assert rows.select("counterparty", "kind", "tag").row(0) == ("y garcia", "person", "")


@pytest.mark.parametrize("gateway", ["PAYADVANTAGE -", "Pay Advantage", "ZEPTO PAYMENTS", "GoCardless"])
def test_the_party_behind_a_gateway_is_the_counterparty(enriched, gateway):
    assert enriched(f"-Direct Debit {gateway} KESTREL 2291")["counterparty"].to_list() == ["kestrel"]
