import gzip
import hashlib
import io
from datetime import timedelta
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
import xlsxwriter
from django.contrib.sessions.backends.db import SessionStore
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from casemanager.privacy import (
    database_cleanup,
    erase_customer,
    erase_from_models,
    erase_from_uploads,
    erase_mentions,
    inventory,
    tasks,
)
from casemanager.privacy.models import Erasure
from casemanager.privacy.tasks import apply_retention, start_erasure
from core.audit.models import Entry
from core.errors import InputError
from core.jobs.models import Job
from core.jobs.runner import claim
from lending.cases import replays, workflow
from lending.cases.models import Decision
from ml.features.hashing import keys_of
from ml.pnn.classifier import Classifier
from tests.casemanager.privacy.install import (
    EXTRACT,
    GONE,
    SOLE_PAYER,
    STAYS,
    TRACES,
    decide,
    import_extract,
    keep_decisions,
    traces,
)
from tests.factories import import_rows, make_customer, run_jobs, statement_file
from tests.labelling import give
from transactions.formats.parts import PART_BYTES, grids_in_parts
from transactions.formats.readers import read
from transactions.imports import uploads
from transactions.imports.tasks import import_statement, remove_statement
from transactions.imports.undo_imports import undo_import
from transactions.learning import datasets
from transactions.learning.models import ModelVersion
from transactions.learning.tasks import train_classifier
from transactions.learning.versions import read_version, store_version
from transactions.ledger.models import Counterparty, Customer, Statement, Transaction, Wording
from transactions.ledger.search import containing
from transactions.review import notes, rules
from transactions.review.models import Note, Rule, SavedView

committing = pytest.mark.django_db(transaction=True)


def test_every_table_is_reached_by_erasure_or_declared_free_of_customers():
    assert inventory.unaccounted_tables() == set(), "Say in casemanager/privacy/inventory.py what these tables hold."


def test_erasure_knows_every_kind_of_stored_file():
    with_files = {
        table._meta.label
        for table in inventory.owned_tables()
        if any(field.get_internal_type() == "FileField" for field in table._meta.fields)
    }
    assert with_files == {
        "ledger.Statement",
        "statements.Part",
        "statements.KeptFile",
        "cases.Document",
        "intake.Attachment",
    }


def live_model_of_their_labels(analyst):
    give(Transaction.objects.filter(amount__gt=0), "INCOME_INVOICE", by=analyst)
    give(Transaction.objects.filter(amount__lt=0), "SUPPLIERS", by=analyst)
    dataset = datasets.freeze(by=analyst, note=f"After reviewing {GONE}")
    ModelVersion.objects.update(status="retired")
    data = Classifier.fit(datasets.dataset_rows(dataset)).to_bytes()
    settings = {"groups": ["description", "amount"], "seed": 3}
    return store_version("classifier", data, by=analyst, dataset=dataset, status="live", settings=settings)


def has_patterns_of(version, customer_id):
    version.refresh_from_db()
    key = keys_of(pl.Series([str(customer_id)]))[0]
    return key in Classifier.from_bytes(read_version(version)).model.patterns.customer


@committing
@pytest.mark.slow
def test_nothing_is_left_of_the_customer_and_everything_is_of_the_others(installed, analyst, run):
    _, gone, stays = import_extract()
    Customer.objects.filter(pk=gone.pk).update(owners="Ondine Marsh")
    import_rows(gone, [("2026-04-01", "75.00", "Vexmoor Tandems refund")], account="Quokka savings")
    undone = import_rows(gone, [("2026-05-01", "15.00", "ONDINE PETTY CASH")], account="Tin")
    undo_import(undone[0].statement, by=analyst)
    run_jobs()
    version = live_model_of_their_labels(analyst)
    theirs, kept = decide(gone, by=analyst), decide(stays, by=analyst)
    workflow.attach(theirs.case, ContentFile(b"Lease of Quokka", "quokka lease.txt"), by=analyst)
    row = stays.transactions.first()
    notes.add_note(Transaction.objects.filter(pk=row.pk), "Ask ONDINE MARSH about vexmoor-tandems.", by=analyst)
    payer = Counterparty.objects.get(name=SOLE_PAYER)
    rules.save_rule(Rule(counterparty=payer, category_id="INCOME_INVOICE"), by=analyst)
    rules.save_rule(Rule(text="bunnings", category_id="SUPPLIERS"), by=analyst)
    SavedView.objects.create(owner=analyst, name="Mine", query="q=Vexmoor%20Tandems")
    run_jobs()
    Job.objects.filter(pk=Job.objects.last().pk).update(message=f"Checked {GONE}.", result={"names": [SOLE_PAYER]})
    uploads.receive(statement_file([("2026-06-01", "1.00", "Fee")]), "QuokkaZephyrCyclery.csv", by=analyst)
    default_storage.save("statements/orphan", ContentFile(gzip.compress(EXTRACT.encode())))
    (session := SessionStore()).update({"_messages": f"Saved {GONE}", "kept": True})
    session.save()
    before = list(stays.transactions.order_by("pk").values())
    keep_decisions(0)
    assert has_patterns_of(version, gone.pk)
    assert len(traces()) > 15

    result = run("erase", GONE.lower(), "--yes")

    assert result.exit_code == 0, result.output
    assert traces() == set()
    assert not default_storage.exists("statements/orphan")
    assert SessionStore(session.session_key).load() == {"kept": True}
    assert list(stays.transactions.order_by("pk").values()) == before
    assert Transaction.objects.filter(containing("bunnings")).count() == 1
    assert Note.objects.get().text == "Ask [erased] about [erased]."
    assert [rule.text for rule in Rule.objects.all()] == ["bunnings"]
    assert replays.replay(Decision.objects.get(pk=kept.pk)) == replays.Replay(intact=True, differences=[])
    assert (has_patterns_of(version, gone.pk), has_patterns_of(version, stays.pk)) == (False, True)
    assert set(datasets.dataset_rows(version.dataset)["customer_id"]) == {stays.pk}
    retraining = Job.objects.get(name=train_classifier.name, status="queued").arguments
    assert (retraining["dataset"], retraining["seed"]) == (version.dataset_id, 3)
    assert result.lines[0].items() >= {"customer": gone.pk, "transactions": 4, "models": 1, "shared_files": 1}.items()
    assert Entry.objects.filter(action__in=["customer.erase", "erasure.finish"]).count() == 2
    assert run("verify").lines[0]["faults"] == []


def as_workbook():
    with xlsxwriter.Workbook(data := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["Extract for March"])
        for number, row in enumerate(pl.read_csv(EXTRACT.encode()).drop_nulls().iter_rows(), start=3):
            sheet.write_row(number, 0, row)
        sheet.write_row(2, 0, EXTRACT.split("\n")[0].split(","))
    return data.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        EXTRACT.encode(),
        gzip.compress(EXTRACT.replace("\n", "\r\n").encode("utf-16")),
        EXTRACT.replace(",", ";").replace(".", ",").encode(),
        as_workbook(),
    ],
    ids=["csv", "gzipped utf-16", "decimal commas", "xlsx"],
)
@pytest.mark.parametrize("part_bytes", [PART_BYTES, 100], ids=["whole", "in parts"])
def test_a_shared_file_keeps_the_others_rows_on_their_lines(installed, data, part_bytes, monkeypatch):
    monkeypatch.setattr(erase_from_uploads, "grids_in_parts", partial(grids_in_parts, part_bytes=part_bytes))
    statement, gone, stays = import_extract(data)
    Customer.objects.filter(pk=gone.pk).update(name="Renamed Since")
    erase_customer.delete_customer(erase_customer.begin(gone, by=None))
    statement.refresh_from_db()
    rewritten = statement.file.read()
    stored = stays.transactions.order_by("line").values_list("line", "date", "amount", "description")
    assert read(rewritten).rows.sort("line").select("line", "date", "amount", "description").rows() == list(stored)
    assert b"quokka" not in rewritten.lower()
    assert (rewritten.count(b"South"), statement.added) == (3, 3)

    erase_customer.delete_customer(erase_customer.begin(stays, by=None))
    assert not Statement.objects.exists()
    assert not default_storage.exists(statement.file.name)


@committing
def test_a_shared_file_in_an_encoding_that_is_no_longer_read_does_not_stop_an_erasure(installed):
    statement, gone, stays = import_extract()
    as_stored = EXTRACT.replace("South", "Süd").encode("cp850")
    with default_storage.open(statement.file.name, "wb") as file:
        file.write(as_stored)
    Statement.objects.update(sha256=hashlib.sha256(as_stored).hexdigest())
    erase_customer.delete_customer(erase_customer.begin(gone, by=None))
    assert not default_storage.exists(statement.file.name)
    assert (list(Customer.objects.all()), stays.transactions.count()) == ([stays], 3)


@committing
@pytest.mark.parametrize(("leaving", "rewrites"), [(2, 1), (3, 0)])
def test_a_shared_file_is_rewritten_at_most_once_for_a_jobs_erasures(installed, leaving, rewrites):
    import_extract(f"{EXTRACT}Third Street Garage,2026-03-18,5.00,INTEREST,East\n".encode())
    for customer in Customer.objects.order_by("name").reverse()[3 - leaving :]:
        erase_customer.begin(customer, by=None)
    claim(tasks.queue_erasures(Erasure.objects.all(), by=None).pk).execute()
    assert Entry.objects.filter(action="statement.reseal").count() == Statement.objects.count() == rewrites
    assert traces([*TRACES, "pelican"]) == set()


class Killed(BaseException):
    pass


@committing
@pytest.mark.slow
def test_an_erasure_that_is_cut_off_at_each_step_in_turn_still_finishes(installed, analyst, run, monkeypatch):
    _, gone, _ = import_extract()
    import_rows(gone, [("2026-04-01", "75.00", "Vexmoor Tandems refund")], account="Savings")
    version = live_model_of_their_labels(analyst)

    def kill(*_, **__):
        raise Killed

    steps = [
        (erase_from_uploads, "record"),
        (erase_customer, "delete_statement"),
        (erase_from_models, "remove_from_datasets"),
        (erase_from_models, "record"),
        (erase_from_models, "read_version"),
        (erase_mentions, "delete_matching_views_and_rules"),
        (database_cleanup, "delete_unused_names"),
        (database_cleanup, "compact"),
    ]
    for module, step in steps:
        with monkeypatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
            patch.setattr(module, step, kill)
            run("erase", GONE, "--yes")
        assert run("verify").lines[0]["faults"] == [], step

    assert run("erase", GONE, "--yes").exit_code == 0
    assert traces() == set()
    assert not has_patterns_of(version, gone.pk)
    assert train_classifier.jobs().count() == 1
    assert "no customer called" in run("erase", GONE, "--yes").stderr


@committing
def test_the_schedule_takes_up_an_erasure_that_has_no_job(installed):
    erase_customer.begin(import_extract()[1], by=None)
    Erasure.objects.update(started_at=timezone.now() - timedelta(hours=1))
    apply_retention.enqueue(by=None)
    run_jobs()
    assert traces() == set()


@committing
def test_a_large_database_is_rewritten_once_at_night_for_the_days_erasures(installed, monkeypatch):
    monkeypatch.setattr(tasks, "MAX_DAYTIME_COMPACT_BYTES", 0)
    for customer in import_extract()[1:]:
        claim(start_erasure(customer, by=None).job.pk).execute()
    (night,) = {erasure.job for erasure in Erasure.objects.unfinished()}
    assert not Customer.objects.exists()
    assert timedelta() < night.due_at - timezone.now() <= timedelta(hours=25)
    claim(night.pk).execute()
    assert (traces(), Erasure.objects.unfinished().exists()) == (set(), False)


@committing
@pytest.mark.slow
def test_earlier_damage_neither_stops_an_erasure_nor_is_hidden_by_it(installed, analyst, run):
    statement, _, _ = import_extract()
    version = live_model_of_their_labels(analyst)
    Path(statement.file.path).write_text(EXTRACT.replace("340.00", "940.00"))
    Path(version.file.path).write_text("Quokka")
    assert run("erase", GONE, "--yes").exit_code == 0
    assert traces() == set()
    assert run("verify").lines[0]["faults"] == [
        f"Statement {statement.pk} has another checksum than the audit trail recorded.",
        f"Model version {version.pk} has lost its file.",
    ]


def test_a_decision_inside_its_retention_period_refuses_and_changes_nothing(installed, analyst, run):
    _, gone, _ = import_extract()
    decide(gone, by=analyst)
    open_case = workflow.save_case(gone.cases.model(customer=gone, term_months=6, rate=5), by=analyst)
    result = run("erase", GONE, "--yes")
    assert (result.exit_code, "inside its retention period" in result.stderr) == (1, True)
    with pytest.raises(InputError, match="retention period"):
        start_erasure(gone, by=None)
    open_case.refresh_from_db()
    assert (open_case.is_workable, Erasure.objects.count(), gone.transactions.ready().count()) == (True, 0, 3)

    Decision.objects.update(at=timezone.now() - timedelta(days=7 * 366))
    assert start_erasure(gone, by=None) == start_erasure(gone, by=None)


def test_a_shared_file_that_is_still_importing_refuses(installed):
    statement, gone, _ = import_extract()
    Statement.objects.update(status=Statement.Status.HELD)
    with pytest.raises(InputError, match=f"Statement {statement.pk} holds this customer among others"):
        start_erasure(gone, by=None)


@pytest.mark.parametrize("writer", [import_statement, remove_statement], ids=["import", "undo"])
def test_wordings_are_not_swept_from_under_a_job_that_stores_rows(db, monkeypatch, writer):
    Wording.objects.create(id=1, text="about to be used")
    claim(writer.enqueue(by=None, statement=1).pk)
    monkeypatch.setattr(database_cleanup, "MAX_WAIT_S", 0)
    with pytest.raises(InputError, match="imports are running"):
        database_cleanup.delete_unused_names(atomic=erase_customer.transaction.atomic)
    assert Wording.objects.exists()


def test_an_erasure_says_that_it_is_rewriting_the_files_however_soon_it_gets_there(customer, admin, monkeypatch):
    said = []
    monkeypatch.setattr("core.jobs.runner.time", SimpleNamespace(monotonic=lambda: 1.0))
    monkeypatch.setattr(database_cleanup, "compact", lambda: said.append(tasks.erase_customers.jobs().get().message))
    claim(start_erasure(customer, by=admin).job.pk).execute()
    assert "Rewriting the database's files" in said[0]


def test_the_command_asks_first_and_never_guesses_who_is_meant(installed, run):
    first, second = make_customer(STAYS), make_customer(STAYS)
    assert f"id:{first.pk}, id:{second.pk}" in run("erase", STAYS, "--yes").stderr
    assert "no customer called" in run("erase", first.pk, "--yes").stderr
    assert run("erase", f"id:{first.pk}", input="n\n").exit_code == 1
    assert not Erasure.objects.exists()


@committing
def test_a_damaged_dataset_neither_stops_an_erasure_nor_is_sealed_by_it(installed, analyst, run):
    _, gone, _ = import_extract()
    dataset = live_model_of_their_labels(analyst).dataset
    assert dataset.parts.exclude(customer=gone).update(data=b"edited")
    result = run("erase", GONE, "--yes")
    assert result.exit_code == 0, result.stderr
    assert run("verify").lines[0]["faults"] == [f"Dataset {dataset.pk} does not match its checksum."]
