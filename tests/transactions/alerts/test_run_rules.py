from core.jobs.models import Job
from tests import factories
from transactions.alerts import fraud_labels, rulesets, tasks
from transactions.alerts.models import Alert
from transactions.alerts.run_rules import open_alerts
from transactions.imports.undo_imports import undo_import


def test_an_import_is_judged_against_earlier_statements(alerts, customer):
    assert [alert.rule_names for alert in open_alerts(customer).order_by("pk")] == [
        "Large and new, Huge",
        "Large and new",
    ]


def test_an_alert_shows_the_rule_as_it_was_with_the_rows_values(alerts, make_live, analyst, client_of):
    make_live({"Huge": "amount > 1"})
    page = client_of(analyst).get(alerts[0].get_absolute_url()).text

    assert "amount [9,000] &gt; 8,000" in page
    assert "weekday [5] = 9" in page
    assert "Not met" in page
    assert "(here 9,000)" in page
    assert "ZEBEDEE &lt;b&gt;" in page


def test_a_proposed_rule_raises_nothing(customer, analyst):
    rulesets.propose({"All": rulesets.read_rule("amount > 0")}, sample=False, by=analyst)
    factories.import_rows(customer, [("2026-01-05", "-5.00", "COLES")])
    assert not Alert.objects.exists()


def test_sample_rules_never_reach_real_customers(customer, make_live):
    make_live({"All": "amount > 0"}, sample=True)
    sample = factories.make_customer("Sample Pty Ltd", is_sample=True)
    for each in (customer, sample):
        factories.import_rows(each, [("2026-01-05", "-5.00", "COLES")])
    assert [alert.transaction.customer for alert in Alert.objects.all()] == [sample]


def test_checking_stored_rows_twice_is_harmless_and_passes_over_labelled_ones(rows, make_live, analyst):
    make_live({"Large": "amount > 5000"})
    fraud_labels.label_row(rows[-1], "genuine", by=analyst)
    jobs = [tasks.start_check(by=analyst) for _ in range(2)]
    factories.run_jobs()

    assert [Job.objects.get(pk=job.pk).result["raised"] for job in jobs] == [1, 0]
    assert Alert.objects.get().transaction == rows[-2]


def test_undoing_an_import_takes_its_alerts_and_labels(alerts, customer, analyst):
    fraud_labels.label_row(alerts[0].transaction, "fraud", by=analyst)
    undo_import(alerts[0].transaction.statement, by=analyst)
    assert not open_alerts(customer)
    factories.run_jobs()
    assert not Alert.objects.exists()


def test_a_bookkeeper_learns_nothing_of_alerts(alerts, customer, bookkeeper, client_of):
    client, row = client_of(bookkeeper), alerts[0].transaction
    for url in (customer.get_absolute_url(), row.get_absolute_url()):
        assert "/alerts/" not in client.get(url).text
    assert set(tasks.check_statement.jobs().values_list("message", flat=True)) == {""}
