import csv
import io
import json
from datetime import date, timedelta
from decimal import Decimal
from importlib import import_module
from itertools import product
from random import Random

import polars as pl
import pytest
from bs4 import BeautifulSoup
from django.apps import apps
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from core.audit.models import Entry
from core.money import to_cents
from lending.cases import appeals, workflow
from lending.cases.models import Case, Decision
from lending.cases.timeline import log_event
from lending.cashflow.loans import INSTALMENTS_A_YEAR, Loan
from lending.cashflow.repayment_dates import due_dates
from lending.offers import workflow as offers
from lending.reports.balances import balance_owing
from lending.reports.decline_reasons import HELD, JUDGEMENT, NOT_SCORED, decline_reasons
from lending.reports.definitions import REPORTS
from lending.reports.groupings import GROUPINGS
from lending.reports.models import DecisionDigest, DeclineReason
from tests.lending.cases.deciding import agree, approve, decide
from transactions.ledger.models import Account, Customer

ASSESSMENT = {"on_the_numbers": "decline", "score": 40, "weaknesses": ["Thin.", "Overdrawn."], "holds": []}


@pytest.fixture
def add(analyst):
    """Store a case with no statements, and put a decision in force on it if given a verdict."""

    def add_case(verdict=None, *, recommendation=None, by=analyst, industry="", is_sample=False, **fields):
        customer = Customer.objects.create(name="Borrower", industry=industry, is_sample=is_sample)
        terms = {"amount": fields.pop("amount", 1000_00), "term_months": 12, "rate": 12}
        case = Case.objects.create(customer=customer, **terms, **fields)
        if verdict:
            stated = {"recommendation": recommendation or verdict, "result": {"assessment": ASSESSMENT}}
            case.decision = Decision.objects.create(case=case, verdict=verdict, by=by, **terms, **stated)
            case.status = f"{verdict}d"
            case.save()
            log_event(case, "decide", "Decided", by=by, needs_second=False)
        return case

    return add_case


@pytest.fixture
def figures(auditor, api_of):
    """A report's values, by group and measure."""
    api = api_of(auditor)

    def read(name, **query):
        report = api.get(f"/api/v1/reports/{name}/", query).json()
        rows = [report["total"], *report["rows"]]
        return {row["group"]: {key: one["value"] for key, one in row["figures"].items()} for row in rows}

    return read


def csv_rows(response):
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_volumes_and_rates_count_each_case_once(add, figures):
    add("approve", broker="Acme"), add("approve", broker="ACME", recommendation="refer"), add("decline", broker="Acme")
    add("decline", recommendation="approve"), add(status="withdrawn"), add(), add(status="approved", outcome="repaid")
    assert figures("volumes")["All"] == {
        "all": 7,
        "approved": 2,
        "declined": 2,
        "open": 1,
        "withdrawn": 1,
        "imported": 1,
        "asked_for_AUD": "7000.00",
        "amount_approved_AUD": "2000.00",
    }
    rates = {group.lower(): row["approval_rate"] for group, row in figures("approvals", by="broker").items()}
    assert rates == {"all": 0.5, "acme": 0.6667, "no broker": 0}
    overrides = figures("overrides")["All"]
    assert [overrides[key] for key in ("override_rate", "referred", "declined_against", "own_changes")] == [
        0.5,
        1,
        1,
        0,
    ]


def test_exposure_and_outcomes_count_only_what_was_paid_out_and_never_add_currencies(add, figures):
    for state in ("", "settled", "offered", "accepted", "lapsed"):
        add("approve", offer_status=state)
    add("approve", currency="AUD", outcome="repaid"), add("approve", outcome="defaulted")
    add(status="approved", currency="NZD", amount=70_00, applied_on=timezone.localdate() - timedelta(days=400))
    assert figures("exposure")["All"] == {
        "balance_AUD": "2000.00",
        "lent_AUD": "2000.00",
        "on_offer_AUD": "2000.00",
        "running": 3,
        "offered": 2,
        "in_arrears": 0,
        "balance_in_arrears_AUD": "0.00",
        "balance_in_arrears_NZD": "0.00",
        "balance_NZD": "0.00",
        "lent_NZD": "70.00",
        "on_offer_NZD": "0.00",
    }
    outcomes = figures("outcomes")["All"]
    assert [outcomes[key] for key in ("loans", "default_rate", "lent_defaulted_AUD")] == [5, 0.5, "1000.00"]


def test_a_loan_that_has_run_its_term_is_still_exposure_while_instalments_are_unpaid(add, figures):
    add(status="approved", missed_repayments=2, applied_on=timezone.localdate() - timedelta(days=400))
    add("approve"), add("approve", missed_repayments=1, outcome="repaid")
    found = figures("exposure")["All"]
    assert [found[key] for key in ("balance_AUD", "in_arrears", "balance_in_arrears_AUD")] == ["1177.70", 1, "177.70"]


@pytest.mark.parametrize("first", [date(2025, 1, 31), date(2025, 4, 19)])
@pytest.mark.parametrize(("frequency", "rate"), [*product(INSTALMENTS_A_YEAR, [19.5]), ("monthly", 0)])
def test_the_balance_is_that_of_the_loans_schedule_on_its_own_dates(frequency, rate, first):
    loan = Loan(50_000_00, 24, rate, 900_00, frequency)
    terms = {"opening": 50_900_00, "months": 24, "percent": float(rate), "repaid": frequency, "start": "2025-01-01"}
    loans = pl.DataFrame([terms | {"first": str(first), "missed": n} for n in (0, 3)])
    owing, dates = [50_900_00, *(line.balance for line in loan.schedule())], due_dates(loan, first)
    days = [date(2025, 1, 2), *(day - timedelta(days=n) for day in dates[:3] + dates[-2:] for n in (0, 1))]
    for today in [*days, date(2026, 1, 1), date(2028, 1, 1)]:
        balance, behind = loans.select(balance_owing(today)).to_series()
        assert behind - balance == pytest.approx(3 * loan.instalment, abs=5)
        assert balance == pytest.approx(owing[sum(day <= today for day in dates)], abs=500), today


def test_a_loan_in_arrears_is_counted_from_its_first_repayment_and_listed_with_its_balance(
    case, analyst, colleague, figures, client_of, monkeypatch
):
    loan, first = approve(case, analyst).loan, timezone.localdate() + timedelta(days=120)
    offers.accept_offer(offer := offers.issue_offer(case, by=analyst), signatory="Ada Wren", by=analyst)
    offers.settle_offer(offer, by=colleague, first_repayment_on=first)
    Case.objects.update(missed_repayments=2)
    monkeypatch.setattr(timezone, "localdate", lambda *_: due_dates(loan, first)[2])
    reported = figures("exposure")["All"]["balance_in_arrears_AUD"]
    assert to_cents(reported) == pytest.approx(list(loan.schedule())[2].balance + 2 * loan.instalment, abs=5)
    page = client_of(analyst).get(reverse("reports:cases"), {"segment": "in_arrears"})
    cells = [cell.get_text(strip=True) for cell in BeautifulSoup(page.text, "html.parser").select("tbody td")]
    assert cells[2:4] == [f"{Decimal(reported):,}", "2"]


def test_samples_show_until_there_is_a_real_case_and_never_beside_one(add, figures):
    add(is_sample=True), add(is_sample=True)
    assert figures("volumes")["All"]["all"] == 2
    add()
    assert [figures("volumes", **query)["All"]["all"] for query in ({}, {"sample": 1})] == [1, 2]


@pytest.mark.slow
def test_every_figure_opens_exactly_its_cases(add, auditor, colleague, analyst, client_of):
    chance, client, opened = Random(0), client_of(auditor), {}
    for _ in range(14):
        add(
            verdict := chance.choice(["approve", "approve", "decline", None]),
            recommendation=chance.choice(["approve", "refer", "decline"]),
            by=chance.choice([analyst, colleague]),
            broker=chance.choice(["", "Émile & Co ", "ÉMILE & co "]),
            industry=chance.choice(["", "null"]),
            currency=chance.choice(["", "AUD", "NZD"]),
            outcome=chance.choice(["", "repaid", "defaulted"]) if verdict == "approve" else "",
            applied_on=chance.choice([date(2026, 1, 1), date(2026, 1, 31), date(2026, 2, 1)]),
            is_sample=chance.random() < 0.15,
        )
    for name, by in product(REPORTS, GROUPINGS):
        report = client.get(f"/api/v1/reports/{name}/", {"by": by, "applied_from": "2026-01-02"}).json()
        for row in [report["total"], *report["rows"]]:
            for figure in [*row["figures"].values(), *row.get("reasons", ())]:
                if figure["url"] not in opened:
                    opened[figure["url"]] = len(client.get(figure["url"]).json()["results"])
                assert opened[figure["url"]] == figure["cases"], figure["url"]
    assert len(set(opened.values())) > 4


@pytest.mark.parametrize(("name", "by"), list(zip(REPORTS, GROUPINGS * 2, strict=False)))
def test_a_bar_opens_its_cases_which_export_as_the_report_does(add, auditor, client_of, name, by):
    client, url = client_of(auditor), f"/reports/{name}/{by}/"
    assert "No case counts in this report yet" in client.get(url).text
    texts = dict.fromkeys(["broker", "product", "industry"], "=<b>x")
    for verdict in ("approve", "decline"):
        add(verdict, recommendation="refer", created_at=timezone.now() - timedelta(days=1), **texts)
    page = client.get(url).text
    bar = json.loads(BeautifulSoup(page, "html.parser").select_one("[data-chart]")["data-chart"])["series"][0]["data"][
        0
    ]
    rows = client.get(bar["url"]).context["table"].data
    assert f"{len(rows)} case" in bar["name"]
    assert len(csv_rows(client.get(f"{bar['url']}&export=csv"))) == len(rows) > 0
    assert "<b>" not in page
    groups = {row[by] for row in csv_rows(client.get(url, {"export": "csv"}))}
    assert groups == {{"month": f"{timezone.localdate():%b %Y}", "analyst": "analyst"}.get(by, "'=<b>x")}
    assert Entry.objects.filter(action="export").count() == 2


def test_time_to_decision_ends_when_the_first_is_in_force_and_leaves_out_the_applicants_time(
    make_case, analyst, colleague, make_user, figures
):
    case = make_case(200_000, created_at=timezone.now() - timedelta(hours=30))
    workflow.move(case, Case.Status.WAITING, by=analyst)
    Case.objects.update(waiting_since=F("waiting_since") - timedelta(hours=20))
    decide(case, "decline", analyst, reason="Too much.")
    appeals.lodge(case, grounds="A contract is signed.", by=analyst)
    Case.objects.update(created_at=F("created_at") - timedelta(days=5))
    ruling = approve(case, colleague)
    assert figures("approvals", by="analyst")["analyst"]["declined"] == DeclineReason.objects.exists() == 1
    agree(ruling, make_user("analyst", "third"))
    assert figures("approvals", by="analyst")["colleague"]["approved"] == 1
    assert figures("decision-times")["All"]["median_hours"] == pytest.approx(10, abs=0.1)


def test_an_approval_that_is_taken_back_stops_counting_and_a_loan_runs_from_its_settlement(
    case, analyst, colleague, figures
):
    offers.take_back_approval(approve(case, analyst), reason="The lease fell through.", by=analyst)
    assert [figures("volumes")["All"][key] for key in ("approved", "open")] == [0, 1]
    approve(case, analyst)
    DecisionDigest.objects.update(starts_on=timezone.localdate() - timedelta(days=80))
    offers.accept_offer(offer := offers.issue_offer(case, by=analyst), signatory="Ada Wren", by=analyst)
    assert [figures("exposure")["All"][key] for key in ("balance_AUD", "on_offer_AUD")] == ["0.00", "100000.00"]
    offers.settle_offer(offer, by=colleague)
    assert [figures("exposure")["All"][key] for key in ("balance_AUD", "on_offer_AUD")] == ["100000.00", "0.00"]


def test_the_case_export_has_the_decision_and_the_currency_of_the_statements(make_case, analyst, client_of):
    Account.objects.update(currency="NZD")
    decision = decide(make_case(200_000), "decline", analyst, reason="Too much.")
    [row] = csv_rows(client_of(analyst).get("/cases/", {"export": "csv"}))
    shown = [row[name] for name in ("decided_on", "decided_by", "decider_reason", "industry", "currency")]
    assert shown == [str(timezone.localdate(decision.at)), "analyst", "Too much.", "bakery", "NZD"]
    assert "is below the floor" in row["reasons"]


def test_an_upgrade_digests_the_decisions_that_were_made_before_it(add):
    def stored():
        digests = DecisionDigest.objects.order_by("pk", "reasons__text").values()
        return [one | {"hours_to_decide": round(one["hours_to_decide"], 1)} for one in digests.values()]

    add("approve", created_at=timezone.now() - timedelta(hours=5)), add("decline"), add()
    before = stored()
    DecisionDigest.objects.all().delete()
    import_module("lending.reports.migrations.0002_digest_earlier_decisions").digest_decisions(apps, None)
    assert stored() == before
    assert (before[0]["hours_to_decide"], DeclineReason.objects.count()) == (5, 2)


@pytest.mark.parametrize(
    ("changes", "reasons"),
    [
        ({"rules": [{"outcome": "decline", "reason": "Thin."}]}, ["Thin.", "Overdrawn."]),
        (
            {"score": None, "rules": [{"outcome": "decline", "reason": "", "when": "a > 1"}]},
            ["Rule: a > 1", NOT_SCORED],
        ),
        ({"on_the_numbers": "approve", "holds": [{"reason": "Wren's file was edited."}]}, [HELD]),
        ({"on_the_numbers": "approve"}, [JUDGEMENT]),
    ],
)
def test_reasons_for_decline_name_nothing_of_the_customer(changes, reasons):
    assert decline_reasons(ASSESSMENT | changes) == reasons


def test_a_bad_filter_gets_an_error_and_no_figures(add, auditor, client_of):
    client = client_of(auditor)
    add()
    for query in ("month=May", "applied_to=soon", "analyst=x", "sample=maybe"):
        assert client.get(f"/reports/?{query}").context["report"].rows == []
        assert client.get(f"/reports/?{query}&export=csv").status_code == 400
        assert client.get(f"/api/v1/reports/volumes/?{query}").status_code == 400
    assert client.get("/api/v1/reports/volumes/?brokr=Acme").status_code == 400
