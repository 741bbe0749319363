"""Where and how often a file is parsed, and uploads that race."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from casemanager.privacy import erase_customer
from core.errors import ConflictError
from core.jobs.models import Job
from core.jobs.runner import run_in_process
from tests.factories import run_jobs, statement_file
from transactions.formats.reading_effort import reading_effort
from transactions.imports import read_uploads, uploads
from transactions.imports.models import SavedReading
from transactions.ledger.models import Customer, Statement, Transaction

AMBIGUOUS = b"Date,Amount,Description\n01/02/2026,-4.50,BEAN THERE\n03/04/2026,-9.00,TERN FUEL\n"
ROWS = [("2026-03-02", "-4.50", "BEAN THERE")]


@pytest.fixture
def parses(monkeypatch):
    """The date order of each parse so far."""
    orders, read = [], read_uploads.read_in_parts

    def counted(file, **choices):
        orders.append(choices["date_order"])
        return read(file, **choices)

    monkeypatch.setattr(read_uploads, "read_in_parts", counted)
    return orders


def upload(client, customer, content):
    client.post(f"/statements/upload/?customer={customer.pk}", {"files": SimpleUploadedFile("a", content)})
    return f"/statements/{Statement.objects.get().pk}/"


def answer(client, address, **answers):
    page = client.get(address, follow=True)
    columns = {field.name: field.initial for field in page.context["answers"].columns()}
    client.post(address + "confirm/", columns | answers)


def stored_files():
    with suppress(FileNotFoundError):
        return set(default_storage.listdir("statements")[1])
    return set()


def test_a_file_is_parsed_once_from_upload_through_preview_to_import(customer, bookkeeper, client_of, parses):
    client = client_of(bookkeeper)
    answer(client, upload(client, customer, AMBIGUOUS), name="Trading")
    run_jobs()
    assert (parses, Transaction.objects.ready().count(), SavedReading.objects.count()) == ([None], 2, 0)


def test_only_a_worker_parses_a_slow_file_even_for_a_new_preview(customer, bookkeeper, client_of, parses, monkeypatch):
    for limit in ("READ_AT_ONCE_S", "QUICK_QUEUE_S"):
        monkeypatch.setattr(uploads, limit, 0)
    client = client_of(bookkeeper)
    address = upload(client, customer, AMBIGUOUS)
    assert parses == []
    run_jobs()
    assert "a needs your answer" in client.get("/notices/").text
    answer(client, address, name="Trading", date_order="mdy")
    assert parses == [None]
    run_jobs()
    assert "2 Jan 2026" in client.get(address, follow=True).text
    answer(client, address, date_order="mdy")
    run_jobs()
    assert (parses, Transaction.objects.ready().earliest("date").date.month) == ([None, "mdy"], 1)


def test_a_pdf_is_left_to_a_worker_whose_refusal_reaches_the_sender(customer, bookkeeper, client_of, api_of, parses):
    client = client_of(bookkeeper)
    address = upload(client, customer, b"%PDF-1.4 and no more")
    assert (parses, Job.objects.get(name="imports.import_statement").queue) == ([], "quick")
    run_in_process(Job.objects.all())
    reason = Job.objects.get(status="failed").message
    assert "PDF" in reason
    assert api_of(bookkeeper).get(f"/api/v1{address}").json()["detail"] == reason
    assert "upload it again" in client.get(address, follow=True).text


def test_the_report_on_several_files_keeps_one_that_a_worker_refused(customer, bookkeeper, client_of):
    client, files = client_of(bookkeeper), [SimpleUploadedFile("a", data) for data in (b"%PDF-1.4 cut", AMBIGUOUS)]
    report = client.post(f"/statements/upload/?customer={customer.pk}", {"files": files}).url
    run_in_process(Job.objects.all())
    assert "Nothing from this file was imported" in client.get(report).text


def test_a_few_scanned_pages_are_more_work_than_many_of_text(customer):
    def pdf(pages, draw):
        canvas = Canvas(file := io.BytesIO())
        for page in range(pages):
            draw(canvas, page)
            canvas.showPage()
        canvas.save()
        return file

    text = pdf(50, lambda canvas, page: canvas.drawString(40, 800, "14 Jan RENT 90.00"))
    scan = pdf(3, lambda canvas, page: canvas.drawImage(ImageReader(Image.new("L", (1200, 1700), page)), 0, 0))
    assert reading_effort(text).seconds < 1
    Image.new("L", (1200, 1700)).save(photo := io.BytesIO(), "JPEG")
    queues = [uploads.receive(file, "a", by=None, customer=customer)[0].job.queue for file in (text, scan, photo)]
    assert queues == ["quick", "bulk", "bulk"]


@pytest.mark.django_db(transaction=True)
def test_the_same_file_sent_twice_at_once_is_one_statement(customer, monkeypatch):
    both_looked, before = threading.Barrier(2), stored_files()

    def effort(file):
        both_looked.wait()
        return reading_effort(file)

    def send(_):
        with closing(connection):
            return uploads.receive(statement_file(ROWS), "a.csv", by=None, customer=Customer(name="Ash"))

    monkeypatch.setattr(uploads, "reading_effort", effort)
    with ThreadPoolExecutor() as pool:
        assert sorted(is_new for _, is_new in pool.map(send, "ab")) == [False, True]
    assert (Statement.objects.count(), Customer.objects.filter(name="Ash").count()) == (1, 1)
    assert len(stored_files() - before) == 1


@pytest.mark.parametrize("is_deleted", [False, True], ids=["being erased", "erased"])
def test_an_upload_that_races_an_erasure_is_refused_and_leaves_no_file(customer, is_deleted):
    before, erasure = stored_files(), erase_customer.begin(Customer.objects.get(), by=None)
    if is_deleted:
        erase_customer.delete_customer(erasure)
    with pytest.raises(ConflictError):
        uploads.receive(statement_file(ROWS), "a.csv", by=None, customer=customer)
    assert (stored_files(), Statement.objects.count()) == (before, 0)
