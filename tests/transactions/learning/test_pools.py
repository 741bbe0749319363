import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from casemanager.cli import main
from casemanager.governance.promotion import promote, roll_back
from core.errors import InputError
from ml.pools.entries import DELTA, write_pool
from tests import factories
from tests.labelling import give
from transactions.learning import tasks
from transactions.learning.dataset_files import import_dataset
from transactions.learning.models import ImportedPool, ModelVersion, PoolDraw
from transactions.learning.pools import budget
from transactions.learning.pools.draws import draw_pool
from transactions.learning.pools.imports import pools_for

HEADER = "customer,date,amount,description,category\n"
PAYEES = ("QUORVEX PTY LTD", "ZANDLE PTY LTD")
TABLE = HEADER + "".join(f"Customer {n},2026-03-02,-50.00,{payee},RENT\n" for n in range(80) for payee in PAYEES)


@pytest.fixture(autouse=True)
def own_budget(installed, settings):
    yield
    (Path(settings.DATA_DIR) / "privacy-budget").unlink(missing_ok=True)


@pytest.fixture
def export(tmp_path):
    def export(*options, table=TABLE):
        (tmp_path / "labels.csv").write_text(table)
        files = [str(tmp_path / "bank-a.json"), f"--labels={tmp_path / 'labels.csv'}"]
        return CliRunner().invoke(main, ["pool", "export", *files, *options])

    return export


def test_a_table_is_exported_and_imported_once(export, tmp_path):
    assert "cannot recall" in export().stderr
    pool = json.loads((tmp_path / "bank-a.json").read_text())
    assert (pool["epsilon"], pool["delta"]) == (4, 1e-6)
    assert {entry["counterparty"] for entry in pool["entries"]} == {"quorvex", "zandle", ""}
    results = [CliRunner().invoke(main, ["pool", "import", str(tmp_path / "bank-a.json")]) for _ in range(2)]
    assert [(said["name"], said["added"]) for said in (json.loads(result.stdout) for result in results)] == [
        ("bank-a", True),
        ("bank-a", False),
    ]


def test_a_draw_past_the_budget_is_refused_and_losing_the_draws_refunds_nothing(export, tmp_path):
    assert export("--epsilon=8").exit_code == 0
    written = (tmp_path / "bank-a.json").read_bytes()
    PoolDraw.objects.all().delete()  # As restoring an earlier backup does.
    assert "has 2 left of 10" in export().stderr
    assert (tmp_path / "bank-a.json").read_bytes() == written
    assert budget.spent() == (8, DELTA)


def test_draws_that_a_backup_brings_stay_charged_and_delta_runs_out_too():
    for number in range(10):
        PoolDraw.objects.create(charge=str(number), epsilon=0.1, delta=DELTA, entries=[])
    budget.keep_restored_charges()
    PoolDraw.objects.all().delete()
    with pytest.raises(InputError, match="allows 10 draws"):
        budget.check_affordable(0.1)


@pytest.mark.parametrize(
    ("options", "table", "cause"),
    [
        (["--epsilon=nan"], TABLE, "at least 0.1"),
        (["--epsilon=inf"], TABLE, "past the privacy budget"),
        ([], TABLE.replace("RENT", ""), "no labelled rows"),
        (
            [],
            HEADER + "".join(f"{name},2026-03-02,-5.00,ZANDLE,RENT\n" for name in ("A Co", "a  CO")),
            "one customer's",
        ),
    ],
    ids=["nan", "inf", "unlabelled", "one customer"],
)
def test_bad_input_costs_nothing(export, options, table, cause):
    result = export(*options, table=table)
    assert (result.exit_code, cause in result.stderr, budget.spent()) == (1, True, (0, 0))


def test_an_admin_downloads_exactly_the_draw_that_they_read(admin, client_of):
    import_dataset(SimpleUploadedFile("labels.csv", TABLE.encode()), by=admin)
    client = client_of(admin)
    client.post(reverse("learning:new_pool_draw"), {"epsilon": 4})
    factories.run_jobs()
    tasks.draw_private_summary.enqueue(by=admin, **tasks.draw_private_summary.jobs().get().arguments)
    factories.run_jobs()
    draw = PoolDraw.objects.get()
    download = reverse("learning:download_pool", args=[draw.pk])
    assert (budget.spent().epsilon, client.get(download).status_code) == (4, 400)
    assert all(f"{entry['weight']:g}" in client.get(draw.get_absolute_url()).text for entry in draw.entries)

    client.post(draw.get_absolute_url(), {"without": [0]})
    assert client.post(draw.get_absolute_url(), {"without": [1]}).status_code == 409
    assert client.get(download).json()["entries"] == draw.entries[1:] != []


def test_a_lender_without_labels_learns_from_a_pool_that_evidence_names_until_it_is_withdrawn(
    customer, admin, client_of, monkeypatch
):
    from ml.starter import starter_rows

    monkeypatch.setattr("transactions.learning.training.starter_rows", lambda: starter_rows(customers=10))
    entry = {"counterparty": "quorvex", "kind": "", "industry": "", "direction": "out", "weight": 30.0}
    data = write_pool([entry | {"category": name} for name in ("Pottery", "gambling")], epsilon=4, delta=DELTA)
    client = client_of(admin)
    client.post(reverse("learning:import_pool"), {"file": SimpleUploadedFile("a.json", data), "name": "Bank <b>"})
    pool = ImportedPool.objects.get()
    assert "of the same names: Pottery." in client.get(pool.get_absolute_url()).text

    tasks.start_training(by=admin)
    factories.run_jobs()
    promote(ModelVersion.objects.latest("pk"), by=admin, reason="It has a pool.", override=True)
    [row] = factories.import_rows(customer, [("2026-03-02", "-50.00", "QUORVEX PTY LTD")])
    assert row.category_id == "GAMBLING"
    assert "Pool “Bank &lt;b&gt;”: quorvex" in client.get(reverse("explanations:transaction_panel", args=[row.pk])).text

    assert (pools_for(sample=False), pools_for(sample=True)) == ([pool], [])
    client.post(pool.get_absolute_url())
    assert pools_for(sample=False) == []
    assert "The live classifier still holds this pool" in client.get(pool.get_absolute_url()).text

    roll_back(holder := ModelVersion.objects.latest("pk"), by=admin)
    holder.refresh_from_db()
    with pytest.raises(InputError, match="which is withdrawn"):
        promote(holder, by=admin, reason="It did well.", override=True)


def test_a_customer_that_a_dataset_also_names_counts_once(admin, bookkeeper):
    table = "customer,date,amount,description,category\nWREN  bakery,2026-03-02,-5.00,ZORBLAT,RENT\n"
    import_dataset(SimpleUploadedFile("labels.csv", table.encode()), by=admin)
    rows = factories.import_rows(factories.make_customer("Wren Bakery"), [("2026-03-20", "-9.00", "ZORBLAT")])
    give(rows, "RENT", by=bookkeeper)
    with pytest.raises(InputError, match="all one customer's"):
        draw_pool(epsilon=4, by=admin)
