import io
import zipfile

import pytest
from django.core.files.base import ContentFile

from core.jobs.models import Job
from core.jobs.runner import run_in_process
from tests.factories import import_rows, make_customer, run_jobs
from transactions.enrichment import checks, tasks
from transactions.enrichment.models import Register, RegisterEntry
from transactions.enrichment.register_files import read_name_table
from transactions.ledger.models import Transaction

EXTRACT = b"""<?xml version="1.0"?><Transfer error="none"><TransferInfo><RecordCount>2</RecordCount></TransferInfo>
<ABR replaced="N"><ABN status="ACT" ABNStatusFromDate="20100101">83914571673</ABN>
  <EntityType><EntityTypeText>Australian Private Company</EntityTypeText></EntityType>
  <MainEntity><NonIndividualName type="MN"><NonIndividualNameText>VARNESH PTY LTD</NonIndividualNameText>
  </NonIndividualName></MainEntity>
  <OtherEntity><NonIndividualName type="BN"><NonIndividualNameText>Quill &amp; Ink</NonIndividualNameText>
  </NonIndividualName></OtherEntity></ABR>
<ABR replaced="N"><ABN status="CAN" ABNStatusFromDate="20250101">51824753556</ABN>
  <LegalEntity><IndividualName type="LGL"><GivenName>ANN</GivenName><GivenName>MAY</GivenName>
  <FamilyName>LEE</FamilyName></IndividualName></LegalEntity></ABR></Transfer>"""
LICENSEES = (
    "Licence Number,Licensee Name,ACN,ABN,Licence Class Type\n"
    "0012,TALMORA PTY LTD,,83 914 571 673,Plumbing\n0012,TALMORA PTY LTD,,83 914 571 673,Drainage\n"
)


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Public01.xml", content)
    return file.getvalue()


def stored(*fields):
    return list(Transaction.objects.order_by("line").values_list(*fields))


@pytest.mark.parametrize("content", [EXTRACT, zipped(EXTRACT)], ids=["xml", "zip"])
def test_the_extract_gives_every_name_with_its_abn(import_register, content):
    register = import_register(content, layout="abr")
    assert set(register.entries.values_list("key", "abn", "is_current")) == {
        ("varnesh", "83914571673", True),
        ("quill ink", "83914571673", True),
        ("ann may lee", "51824753556", False),
    }
    assert not register.file


def test_a_gambling_register_identifies_stored_rows_until_it_is_removed(customer, import_register, admin, client_of):
    import_rows(customer, [("2026-03-02", "-50.00", "PUNTARA 12"), ("2026-03-03", "80.00", "VARNESH PTY LTD 9")])
    register = import_register(b"Trading name;Licence holder\nPuntara;Varnesh Pty Ltd\n", kind="bookmaker")
    assert stored("kind", "tag") == [("bookmaker", ""), ("bookmaker", "winnings")]

    client_of(admin).post(f"/enrichment/registers/{register.pk}/remove/")
    run_jobs()
    assert stored("kind", "tag") == [("business", ""), ("business", "")]
    assert not RegisterEntry.objects.exists()


def test_a_licensee_is_a_supplier_only_when_it_is_paid(customer, import_register):
    import_register(LICENSEES.encode("utf-16"), kind="supplier")
    import_rows(customer, [("2026-03-02", "-50.00", "TALMORA 12"), ("2026-03-03", "80.00", "TALMORA 9")])
    assert stored("kind", "abn") == [("supplier", "83914571673"), ("business", "83914571673")]


def test_a_name_that_two_abns_share_identifies_neither(customer, import_register):
    import_register(b"Name,ABN\nTalmora,83914571673\nTalmora Pty Ltd,51824753556\n")
    assert import_rows(customer, [("2026-03-02", "-50.00", "TALMORA 12")])[0].abn == ""


def test_a_register_of_the_same_name_replaces_the_earlier_one(import_register):
    import_register(b"Name,Status\nOld,Current\n")
    import_register(b"Name,Status\nNew\0,Suspended\n")
    assert list(RegisterEntry.objects.values_list("name", "is_current")) == [("New", False)]
    assert Register.objects.count() == 1


@pytest.mark.parametrize(
    ("layout", "content", "cause"),
    [
        ("table", b"Colour,Size\nred,1\n", "no column of names"),
        ("abr", EXTRACT[:-30], "not readable XML"),
        ("abr", b"<html/>", "not the ABN bulk extract"),
        ("abr", b'<!DOCTYPE a [<!ENTITY b "c">]><Transfer>&b;</Transfer>', "not readable XML"),
        ("abr", zipped(EXTRACT)[:-30], "cannot be unpacked"),
        ("abr", b"<Transfer/>", "no names"),
    ],
    ids=range(6),
)
def test_a_bad_file_says_why_and_leaves_the_earlier_register(import_register, admin, api_of, layout, content, cause):
    earlier = import_register(LICENSEES.encode())
    body = {"name": earlier.name, "layout": layout, "file": ContentFile(content, name="upload")}
    job = api_of(admin).post("/api/v1/registers/", body).json()["job"]
    run_in_process(Job.objects.all())
    assert cause in Job.objects.get(pk=job, status="failed").message
    assert list(Register.objects.all()) == [earlier]
    assert RegisterEntry.objects.count() == earlier.size


def test_customers_are_checked_offline_by_abn_and_then_by_name(import_register):
    import_register(EXTRACT, name="ABR", layout="abr")
    import_register(LICENSEES.encode(), name="QBCC", kind="supplier")

    def outcomes(name, **details):
        customer = make_customer(name, **details)
        tasks.start_checks(customer, by=None)
        run_jobs()
        return [
            *customer.checks.order_by("register_name").values_list("outcome", flat=True),
            checks.abn_is_cancelled(customer),
        ]

    assert outcomes("Ann Lee", abn="51824753556") == ["cancelled", "not_found", True]
    assert outcomes("Varnesh Pty Ltd", abn="83914571673") == ["clear", "concern", False]
    assert outcomes("Talmora") == ["not_found", "found", False]


def test_asics_former_names_and_status_codes_are_not_current():
    companies = (
        "Company Name\tStatus\tDate of Registration\tABN\tCurrent Name\n"
        "OLD PTY LTD\tREGD\t08/01/1850\t83914571673\tNEW PTY LTD\nNEW PTY LTD\tREGD\t08/01/1850\t83914571673\t\n"
        '"GONE PTY LTD\tDRGD\t14/01/1990\t0\t\n'
    )

    assert read_name_table(companies.encode()).select("name", "abn", "is_current").rows() == [
        ("OLD PTY LTD", "83914571673", False),
        ("NEW PTY LTD", "83914571673", True),
        ('"GONE PTY LTD', "", False),
    ]


def test_a_credit_licensees_trading_names_are_each_imported():
    table = read_name_table(
        b"CRED_LIC_NUM,CRED_LIC_NAME,CRED_LIC_BN\n1,KELP PTY LTD,Reef Loans~Gull Cash\n2,TERN LTD,\n"
    )
    assert set(table.select("name", "licence").rows()) == {
        *((name, "1") for name in ("KELP PTY LTD", "Reef Loans", "Gull Cash")),
        ("TERN LTD", "2"),
    }


def test_an_import_whose_file_is_gone_cannot_be_retried(installed, admin, client_of, api_of):
    job = tasks.start_import(Register(name="Bad", file=ContentFile(b"Colour\nred\n", name="a")), by=admin)
    run_in_process(Job.objects.all())
    assert "Retry" not in client_of(admin).get(job.get_absolute_url()).text
    assert "upload it again" in api_of(admin).post(f"/api/v1/jobs/{job.pk}/retry/").json()["detail"]
