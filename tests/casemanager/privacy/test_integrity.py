import hashlib
from pathlib import Path

import pytest
from django.core.files.base import ContentFile

from core.audit.models import Entry
from lending.cases import workflow
from lending.cases.models import Decision
from tests.casemanager.privacy.install import decide, import_extract
from tests.labelling import give
from transactions.formats.reading import ReadError
from transactions.imports.kept_files import keep_file
from transactions.learning import datasets
from transactions.learning.models import DatasetPart
from transactions.ledger.models import Statement


def test_an_empty_install_verifies(db, run):
    assert run("verify").exit_code == 0


def test_each_kind_of_damage_is_named(installed, analyst, run):
    statement, customer, _ = import_extract()
    decision = decide(customer, by=analyst)
    document = workflow.attach(decision.case, ContentFile(b"A lease", "lease.txt"), by=analyst)
    kept = keep_file(
        ContentFile(b"?"), "May.pdf", ReadError("It is damaged."), customer=customer, pack=None, by=analyst
    )
    give(customer.transactions.filter(amount__gt=0), "INCOME_INVOICE", by=analyst)
    dataset = datasets.freeze(by=analyst)
    clean = run("verify")
    assert clean.exit_code == 0
    assert set(clean.lines[0]["checked"].values()) == {1, Entry.objects.count()}

    Path(statement.file.path).write_text("edited")
    Path(document.file.path).unlink()
    Path(kept.file.path).write_text("edited")
    Path(installed.file.path).write_text("edited")
    DatasetPart.objects.update(data=b"edited")
    Decision.objects.update(verdict="approve")
    Entry.objects.filter(action="label").update(user=None)

    damaged = run("verify", "--head", clean.lines[0]["head"])
    assert damaged.exit_code == 1
    assert damaged.lines[0]["faults"] == [
        f"Audit entry {Entry.objects.get(action='label').pk} was edited, or was not written by this install.",
        f"Statement {statement.pk} does not match its checksum.",
        f"Document {document.pk} has lost its file.",
        f"Kept file {kept.pk} does not match its checksum.",
        f"Model version {installed.pk} does not match its checksum.",
        f"Dataset {dataset.pk} does not match its checksum.",
        f"Decision {decision.pk} does not match its checksum.",
    ]


def test_a_checksum_that_was_changed_to_fit_is_found_by_the_trail(installed, run):
    statement, _, _ = import_extract()
    Path(statement.file.path).write_bytes(b"edited")
    Statement.objects.update(sha256=hashlib.sha256(b"edited").hexdigest())
    assert "another checksum than the audit trail recorded" in run("verify").stderr


@pytest.mark.parametrize(("head", "said"), [("nonsense", "A head is"), (f"1:{'0' * 64}", "does not pass through")])
def test_a_wrong_head_exits_1(installed, run, head, said):
    result = run("verify", "--head", head)
    assert (result.exit_code, said in result.stderr) == (1, True)
