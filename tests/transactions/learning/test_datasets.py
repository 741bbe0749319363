import io

import pytest
from django.urls import reverse

from core.errors import InputError
from tests.factories import import_rows, make_customer, run_jobs
from tests.labelling import give, pays_odd_payee
from transactions.learning import dataset_files, datasets
from transactions.learning.models import Dataset
from transactions.ledger.models import Action, Category, Customer

HEADER = "customer,date,amount,description,category\n"


@pytest.fixture
def codes(installed):
    return list(Category.objects.filter(direction="out").values_list("code", flat=True))


def imported(text, by):
    return dataset_files.import_dataset(io.BytesIO(text.encode()), by=by)


def test_it_holds_only_peoples_labels_as_they_stood(codes, analyst):
    rows = pays_odd_payee("Wren")
    give(rows[:3], codes[0], by=analyst, kind=Action.Kind.GROUP)
    give(rows[3:4], codes[0], by=analyst, kind=Action.Kind.SINGLE)
    assert datasets.new_corrections(sample=False) == 2
    first = datasets.freeze(by=analyst)
    assert (first.rows, first.summary["judgements"], first.summary["sources"]) == (4, 2, {"group": 3, "single": 1})
    assert datasets.freeze(by=analyst) == first
    assert datasets.new_corrections(sample=False) == 0

    give(rows[3:6], codes[1], by=analyst)
    second = datasets.freeze(by=analyst, date_from="2026-02-01")
    assert second.summary["changes"] == {"added": 2, "relabelled": 1, "removed": 1}
    assert datasets.dataset_rows(first)["category"].to_list() == [codes[0]] * 4


def test_samples_never_share_one_with_real_customers(codes, analyst):
    give(pays_odd_payee("Sample", times=2), codes[0], by=analyst)
    Customer.objects.update(is_sample=True)
    with pytest.raises(InputError, match="no labels to freeze"):
        datasets.freeze(by=analyst)
    give(pays_odd_payee("Real", times=3), codes[0], by=analyst)
    assert [datasets.freeze(by=analyst, sample=sample).rows for sample in (True, False)] == [2, 3]


def test_an_export_comes_back_the_same_and_is_not_counted_twice(codes, analyst):
    texts = ["=SUM(A1)", "-5 FEE", 'SAID "HI", CAFÉ', ""]
    give(
        import_rows(make_customer("@Wren"), [("2026-03-01", "-1234.50", text) for text in texts]), codes[0], by=analyst
    )
    frozen = datasets.freeze(by=analyst)
    text = b"".join(dataset_files.export(frozen, by=analyst).streaming_content).decode()
    assert "'=SUM" in text
    kept = ["customer_id", "date", "amount", "description", "text", "category", "fingerprint"]
    assert (
        datasets.dataset_rows(imported(text, analyst)).select(kept).equals(datasets.dataset_rows(frozen).select(kept))
    )
    assert datasets.freeze(by=analyst) == frozen


def test_an_import_takes_names_of_categories_and_joins_the_next_dataset(codes, analyst):
    name = Category.objects.get(pk=codes[0]).name.upper()
    dataset = imported(f'{HEADER}A,2026-03-01,-5,PENS,"{name}"\nA,2026-03-02,-6,INK,\n', analyst)
    assert (dataset.summary["categories"], dataset.selection) == ({codes[0]: 1}, {"left_out": 1})
    assert datasets.freeze(by=analyst).rows == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,2026-03-01,-5,PENS,Stationery things", "ine 2.*not one of this install's categories"),
        ("A,2026-03-01,-5,,TAX", "No row of the file has a description"),
        ("A,2026-03-01,-5,PENS,", "No row of the file has a category"),
        ("A,2026-03-01,-5,PENS,INCOME_CASH", "Money out must be negative"),
    ],
)
def test_a_bad_import_says_why_and_stores_nothing(installed, analyst, rows, message):
    with pytest.raises(InputError, match=message):
        imported(HEADER + rows, analyst)
    assert not Dataset.objects.exists()


def test_erasure_takes_a_customer_out_and_seals_it_again(codes, analyst):
    from_file = imported(f"{HEADER}wren,2026-03-01,-5,PENS,{codes[0]}\nOwl,2026-03-01,-7,INK,{codes[0]}", analyst)
    wren = pays_odd_payee("Wren", times=2)
    give(wren + pays_odd_payee("Lark", times=3), codes[0], by=analyst)
    frozen = datasets.freeze(by=analyst)
    datasets.erase_parts(datasets.parts_of(wren[0].customer))
    for dataset, left in ((from_file, 1), (frozen, 4)):
        dataset.refresh_from_db()
        assert dataset.rows == len(datasets.dataset_rows(dataset)) == left

    frozen.parts.first().delete()
    with pytest.raises(InputError, match="checksum"):
        datasets.dataset_rows(frozen)


def test_the_api_freezes_exports_imports_and_discards(codes, analyst, api_of):
    give(pays_odd_payee("Wren"), codes[0], by=analyst)
    api = api_of(analyst)
    assert api.post("/api/v1/datasets/", {"date_to": "2026-02-28"}, format="json").status_code == 202
    run_jobs()
    (frozen,) = api.get("/api/v1/datasets/").json()["results"]
    file = io.BytesIO(b"".join(api.get(f"/api/v1/datasets/{frozen['id']}/export/").streaming_content))
    assert api.post("/api/v1/datasets/import/", {"file": file}, format="multipart").json()["rows"] == 2
    assert api.delete(f"/api/v1/datasets/{frozen['id']}/").status_code == 204


def test_an_imports_ambiguous_dates_follow_the_install(installed, analyst, settings):
    settings.DATE_ORDER = "mdy"
    dataset = imported(f"{HEADER}Ash,01/02/2026,-4.50,SHOP,RENT\n", analyst)
    assert datasets.dataset_rows(dataset)["date"][0].month == 1


def test_dates_that_are_backwards_are_refused(installed, admin, client_of, api_of):
    dates = {"date_from": "2026-06-30", "date_to": "2026-01-01"}
    for response in (
        client_of(admin).post(reverse("learning:freeze"), dates),
        api_of(admin).post("/api/v1/datasets/", dates),
    ):
        assert (response.status_code, "The first date is after the last" in response.text) == (400, True)
