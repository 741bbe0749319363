"""Zips, mails and locked PDFs, from the upload to erasure."""

import base64
import io
import json
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pytest
from click.testing import CliRunner
from django.core import serializers
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from casemanager.commands.read import command as read_command
from casemanager.privacy import erase_customer
from core.audit.models import Entry
from core.jobs.models import Job
from tests.factories import make_customer, run_jobs
from tests.transactions.formats.drawn_statements import Sheet
from tests.transactions.formats.pdfs import EVERYDAY, monthly_pdf, pdf
from tests.transactions.formats.scanned import saved, scan
from transactions.formats import limits
from transactions.formats.packs import PackMember, is_pack, open_pack
from transactions.formats.photo_sets import photo_in
from transactions.formats.reading import PasswordNeeded, ReadError
from transactions.imports.models import KeptFile, Pack
from transactions.imports.packs import receive_files
from transactions.ledger.models import Statement

PASSWORD = "wombat-2830"
LOCKED = monthly_pdf(5, encrypt=PASSWORD)


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def mailed(files):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "broker@example.com", "Application"
    mail.set_content("Statements attached.")
    for name, data in files.items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    return mail.as_bytes()


INNER = {
    "2026/March.pdf": monthly_pdf(3),
    "2026/May.pdf": LOCKED,
    "2026/cut.pdf": b"%PDF-1.4 and no more",
    "2026/": b"",
    "__MACOSX/2026/._March.pdf": b"\0",
    ".DS_Store": b"\0",
    "Letter.pdf": pdf("Dear lender, here are the statements that you asked us for last week."),
}
MAIL = mailed({"all.zip": zipped(INNER)})


@pytest.fixture
def pack(customer, bookkeeper, client_of):
    files = {"files": SimpleUploadedFile("a.eml", MAIL)}
    answer = client_of(bookkeeper).post(f"/statements/upload/?customer={customer.pk}", files)
    run_jobs()
    assert answer.url == Pack.objects.get().get_absolute_url()
    return Pack.objects.get()


def test_each_file_of_a_mail_is_imported_or_kept_with_its_reason(pack, bookkeeper, client_of):
    assert list(pack.statements.values_list("filename", "status")) == [("all.zip/2026/March.pdf", "ready")]
    assert dict(pack.kept_files.values_list("filename", "kind")) == {
        "Mail.txt": "document",
        "all.zip/Letter.pdf": "document",
        "all.zip/2026/May.pdf": "locked",
        "all.zip/2026/cut.pdf": "unreadable",
    }
    client = client_of(bookkeeper)
    assert "damaged or cut short" in client.get(pack.get_absolute_url()).text
    assert b"Statements attached" in client.get(pack.kept_files.get(filename="Mail.txt").get_absolute_url()).getvalue()


def test_a_password_opens_a_locked_file_and_is_not_stored(pack, bookkeeper, client_of):
    client, address = client_of(bookkeeper), pack.get_absolute_url()
    assert "opens none" in client.post(address, {"password": "wrong"}).text
    client.post(address, {"password": PASSWORD})
    run_jobs()
    may = pack.statements.get(filename__endswith="May.pdf")
    assert (may.status, may.edited, may.file.read()) == ("ready", False, LOCKED)
    assert client.get(f"/statements/{may.pk}/pages/1/")["Content-Type"] == "image/jpeg"
    assert not pack.kept_files.filter(kind="locked").exists()
    stored = [row for table in (Statement, Job, Entry, Pack, KeptFile) for row in table.objects.all()]
    assert PASSWORD not in serializers.serialize("json", stored)
    assert [one.start.month for one in client.get(address).context["statements"]] == [3, 5]
    [(_, months)] = client.get(address).context["grid"].accounts
    assert [month.state for month in months] == ["whole", "missing", "whole"]


def test_a_locked_pdf_keeps_the_signs_of_editing_that_unlocking_wipes_out(customer, bookkeeper, api_of):
    def send(**more):
        body = {"customer": customer.pk, "file": SimpleUploadedFile("a.pdf", LOCKED + b"%%EOF\n"), **more}
        return api_of(bookkeeper).post("/api/v1/statements/", body, format="multipart")

    assert "needs its password" in send().text
    assert send(password=["other", PASSWORD]).status_code == 201
    run_jobs()
    assert Statement.objects.values_list("status", "edited").get() == ("ready", True)


def test_a_pack_sent_again_adds_only_what_its_password_opens(pack, bookkeeper, api_of):
    body = {"customer": pack.customer_id, "file": SimpleUploadedFile("a.eml", MAIL), "password": PASSWORD}
    answer = api_of(bookkeeper).post("/api/v1/statements/", body, format="multipart")
    assert (answer.status_code, len(answer.data["statements"]), len(answer.data["kept_files"])) == (200, 2, 3)


def test_another_bookkeeper_sees_nothing_of_a_pack(pack, make_user, client_of):
    client, statement = client_of(make_user("bookkeeper", "other")), pack.statements.get().get_absolute_url()
    addresses = [pack.get_absolute_url(), pack.kept_files.first().get_absolute_url(), f"{statement}pages/1/"]
    assert [client.get(address).status_code for address in addresses] == [404] * 3


def test_erasure_reaches_the_mail_and_unlocked_copies(pack, bookkeeper, client_of):
    client_of(bookkeeper).post(pack.get_absolute_url(), {"password": PASSWORD})
    run_jobs()
    names = [
        *KeptFile.objects.values_list("file", flat=True),
        Statement.objects.exclude(unlocked="").get().unlocked.name,
    ]
    assert all(map(default_storage.exists, names))
    erase_customer.delete_customer(erase_customer.begin(pack.customer, by=None))
    assert not any(map(default_storage.exists, names))


def test_the_read_command_prints_a_line_for_each_statement_in_a_pack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pack.zip").write_bytes(zipped(INNER))
    done = CliRunner().invoke(read_command, ["pack.zip", "--password", PASSWORD])
    lines = {line["file"]: "error" in line for line in map(json.loads, done.stdout.splitlines())}
    assert lines == {"pack.zip/2026/March.pdf": False, "pack.zip/2026/May.pdf": False, "pack.zip/2026/cut.pdf": True}
    assert done.exit_code == 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"a.csv": bytes(2 * limits.MB)}), "once unpacked"),
        (lambda: zipped(dict.fromkeys(map(str, range(limits.PACK_FILES + 1)), b"")), "files in a zip"),
        (lambda: zipped({".DS_Store": b"\0"}), "no files"),
        (lambda: zipped(INNER)[:-30], "damaged"),
    ],
)
def test_a_pack_past_a_limit_is_refused(make, cause, monkeypatch):
    monkeypatch.setattr(limits, "PACK_BYTES", limits.MB)
    with pytest.raises(ReadError, match=cause):
        open_pack(io.BytesIO(make()))


def test_deep_nesting_is_refused_and_spares_the_other_files():
    data = b"Date,Amount"
    for _ in range(5):
        data = zipped({"in.zip": data})
    errors = [member.error for member in open_pack(io.BytesIO(zipped({"a.csv": b"1", "in.zip": data})))]
    assert errors[0] is None
    assert "levels" in str(errors[1])


@pytest.mark.parametrize("data", [zipped({"xl/workbook.xml": b""}), b"From: 1/3/2026\nTo: 31/3/2026\n\nDate,Amount\n"])
def test_a_workbook_or_a_table_with_a_heading_is_no_pack(data):
    assert not is_pack(io.BytesIO(data))


def test_a_file_in_a_pack_cannot_add_rows_to_another_customer(customer):
    other = make_customer("Quill Joinery")
    rows = f"Customer,Date,Amount,Description\n{other},2026-05-13,90.00,SALE\n{customer},2026-05-14,5.00,SALE\n"
    pack = receive_files([PackMember("both.csv", rows.encode())], "Files", by=None, customer=customer)
    run_jobs()
    assert not other.transactions.exists()
    assert "several customers" in pack.kept_files.get().reason


NOTES = {
    "a phone number": b"Hi team,\n\nHere, as promised, are the statements.\n\nSam\n02 9555 0100 | 0491570156\n",
    "amounts": b"Hi team,\n\nThe client, a joiner, wants $75,000.00 over 24 months, at 12.5%.\n",
    "an address": b"Client: Wren Joinery, ABN 51824753556\nTerm: 24-36 months, secured\nUnit 3/14 High St, Newtown\n",
    "dates": b"March 4, 2026\n\nDear lender,\n\nThe client, a joiner, needs $75,000.00 by 30/04/2026, if you can.\n",
    "UTF-16": "Hi team,\r\n\r\nHere, as promised, are the statements.\r\n".encode("utf-16"),
}


@pytest.mark.parametrize("holding", NOTES)
def test_a_cover_note_is_kept_as_a_document(holding, customer):
    members = open_pack(io.BytesIO(zipped({"Cover note.txt": NOTES[holding]})))
    pack = receive_files(members, "Files", by=None, customer=customer)
    run_jobs()
    assert (pack.statements.count(), [kept.kind for kept in pack.kept_files.all()]) == (0, ["document"])


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z\n13/03/2026,Rent,100\n",
        "Rent, 13 Mar, -1,200\n",
        "Miete;13. März 2026;-100\n",
        "13 Mar Rent 100.00\n",
        "when,what,much\n2026.060,Rent,-100.00\n",
        "13 Mar 2026\nRent\n-100.00\n14 Mar 2026\nSale\n20.00\n15 Mar 2026\nSale\n25.00\n",
        "!Type:Bank\nD13/03/2026\nT-100\n^\n",
    ],
)
def test_text_with_anything_like_a_row_is_no_note(text):
    assert [member.error for member in open_pack(io.BytesIO(zipped({"a.txt": text})))] == [None]


@pytest.mark.parametrize(
    ("page", "kind"),
    [
        ("60 Opening Balance|>300 $1,200.00 CR\n60 Closing Balance|>300 $950.00 CR", "unreadable"),
        ("60 We confirm that the account is in good order.\n60 Closing Balance|>300 $950.00 CR", "document"),
    ],
    ids=["a statement's first page", "a bank's letter"],
)
def test_a_statement_whose_rows_are_not_found_is_not_taken_for_a_letter(customer, page, kind):
    sheet = Sheet({})
    sheet.write(f"60* Business Everyday Account\n60 Account Number|>300 062-000 1234 5678\n{page}", {})
    sheet.canvas.save()
    pack = receive_files([PackMember("March.pdf", sheet.file.getvalue())], "Files", by=None, customer=customer)
    run_jobs()
    assert (pack.statements.count(), [kept.kind for kept in pack.kept_files.all()]) == (0, [kind])


def test_a_text_statement_with_unclear_columns_waits_for_its_mapping(customer):
    members = open_pack(io.BytesIO(zipped({"a.txt": "a,b,c\n260313,Rent,-100.00\n260314,Sale,20.00\n"})))
    pack = receive_files(members, "Files", by=None, customer=customer)
    run_jobs()
    assert (pack.statements.get().status, pack.kept_files.count()) == ("waiting", 0)


# Written by pyzipper, with AES-256.
AES_ZIP = base64.b64decode(
    "UEsDBBQAAQBjAFUnJF4AAAAATAAAAC4AAAAFAAsAYS5jc3YBmQcAAgBBRQMIAL/kNm8qfgJuKqnmBbqZFqUg4SRWJN0c9pvERyBI01TYZsjXGu1C"
    "55NrD9yMgMZnzcxSD6qOg79DGZMdX7x7YGI6toADLM5LrDXMV/FQSwECFAMUAAEAYwBVJyReAAAAAEwAAAAuAAAABQALAAAAAAAAAAAAgAEAAAAA"
    "YS5jc3YBmQcAAgBBRQMIAFBLBQYAAAAAAQABAD4AAAB6AAAAAAA="
)


def test_a_zip_that_is_locked_with_aes_opens_with_its_password_unless_it_is_damaged():
    [member] = open_pack(io.BytesIO(AES_ZIP), ["other", PASSWORD])
    assert member.data.endswith(b"Kelp,-4.50\n")
    with pytest.raises(PasswordNeeded):
        open_pack(io.BytesIO(AES_ZIP), ["other"])
    [member] = open_pack(io.BytesIO(AES_ZIP[:80] + b"?" + AES_ZIP[81:]), [PASSWORD])
    assert "damaged" in str(member.error)


def test_a_single_refused_file_is_kept_once_with_its_reason_and_is_erased(customer, bookkeeper, client_of, api_of):
    def file():
        return SimpleUploadedFile("cut.pdf", b"%PDF-1.4 \n/Encrypt and no more")

    client_of(bookkeeper).post(f"/statements/upload/?customer={customer.pk}", {"files": file()})
    answer = api_of(bookkeeper).post("/api/v1/statements/", {"customer": customer.pk, "file": file()}, "multipart")
    kept = KeptFile.objects.get()
    assert (answer.status_code, kept.kind, kept.reason) == (400, "unreadable", "The PDF is damaged or cut short.")
    assert default_storage.exists(kept.file.name)
    erase_customer.delete_customer(erase_customer.begin(customer, by=None))
    assert not default_storage.exists(kept.file.name)


@pytest.mark.parametrize("data", [AES_ZIP, LOCKED], ids=["zip", "PDF"])
def test_a_single_locked_file_is_kept_only_until_it_comes_with_its_password(data, customer, bookkeeper, api_of):
    for password, kinds in (("", ["locked"]), (PASSWORD, [])):
        body = {"customer": customer.pk, "file": SimpleUploadedFile("a", data), "password": password}
        api_of(bookkeeper).post("/api/v1/statements/", body, format="multipart")
        assert [kept.kind for kept in KeptFile.objects.all()] == kinds


def test_photos_that_differ_only_in_their_numbers_are_joined_in_that_order():
    names = ["IMG_10.jpg", "IMG_9.jpg", "licence.jpg", "June/IMG_11.jpg"]
    members = open_pack(io.BytesIO(zipped({name: b"\xff\xd8\xff" + name.encode() for name in names})))
    assert [member.name for member in members] == ["IMG_9.jpg and 1 more.zip", "June/IMG_11.jpg", "licence.jpg"]
    assert [photo_in(members[0].data, page)[3:] for page in (1, 2)] == [b"IMG_9.jpg", b"IMG_10.jpg"]


@pytest.mark.slow
def test_photos_that_are_uploaded_together_tie_as_one_statement(customer, bookkeeper, client_of):
    photos = [
        SimpleUploadedFile(f"page {at}.jpg", saved([page], "JPEG")) for at, page in enumerate(scan(pdf(EVERYDAY)), 1)
    ]
    client_of(bookkeeper).post(f"/statements/upload/?customer={customer.pk}", {"files": photos[::-1]})
    run_jobs()
    statement = Statement.objects.get()
    assert (statement.status, statement.added, statement.coverages.get().reconciled) == ("ready", 3, True)
    assert client_of(bookkeeper).get(f"/statements/{statement.pk}/pages/2/")["Content-Type"] == "image/jpeg"
