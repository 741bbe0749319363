from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from core.audit.trail import record
from core.errors import FinalError, InputError
from core.jobs.models import Job, Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from transactions.enrichment import checks, re_enrich, registers
from transactions.enrichment.models import Register
from transactions.ledger.events import CUSTOMERS_CHANGED
from transactions.ledger.models import Customer, Transaction


@task("enrichment.enrich_stored", "Enriching stored transactions again", queue=Queue.BULK, after=[CUSTOMERS_CHANGED])
def enrich_stored(run: Run, customers: list[int] | None = None, counterparty: int | None = None) -> dict[str, str]:
    chosen = Customer.objects.all() if customers is None else Customer.objects.filter(pk__in=customers)
    if counterparty:
        chosen = chosen.filter(pk__in=Transaction.objects.filter(counterparty=counterparty).values("customer"))
    return {"message": f"Rows changed: {re_enrich.re_enrich_customers(run, chosen):,}."}


def queue_re_enrichment(*, by: User | None, counterparty: int | None = None) -> Job:
    """Queue a job to enrich again the rows of customers who deal with `counterparty`, or of all customers.

    If a job for all customers is already queued, it is reused, so a series of edits shares one. Its row stays locked
    until the caller commits, so that it cannot start before the change is visible.
    """
    waiting = enrich_stored.jobs().filter(status=Job.Status.QUEUED, arguments={}).select_for_update().first()
    arguments: dict[str, Any] = {"counterparty": counterparty} if counterparty else {}
    return waiting or enrich_stored.enqueue(by=by, **arguments)


@task("enrichment.import_register", "Importing a register", queue=Queue.BULK)
def import_register(run: Run, register: int) -> dict[str, str]:
    importing = Register.objects.filter(pk=register, status=Register.Status.IMPORTING)
    if not Register.objects.filter(pk=register).exists():
        raise FinalError("The register's file is no longer here. Import it again.")
    if (pending := importing.first()) is None:
        return {}
    registers.delete_entries(run, register)
    try:
        size = registers.store_entries(run, pending)
    except InputError as error:
        registers.delete_register(run, register)
        raise FinalError(str(error)) from None
    with run.atomic():
        dates = {"imported_at": timezone.now(), "published_on": pending.published_on}
        is_wanted = importing.update(status=Register.Status.READY, size=size, file="", **dates)
        if is_wanted:
            for earlier in Register.objects.filter(name__iexact=pending.name, pk__lt=register):
                start_removal(earlier, by=run.user)
            queue_re_enrichment(by=run.user)
    pending.file.delete(save=False)
    if not is_wanted:
        registers.delete_register(run, register)
        return {"message": "The register was removed while it was being imported."}
    return {"message": f"Imported {size:,} name{pluralize(size)}."}


def start_import(register: Register, *, by: User | None) -> Job:
    """Store a new register's file, and queue its import."""
    if register.file.size > settings.LARGEST_UPLOAD_BYTES:
        raise InputError(f"The file is larger than the limit of {settings.LARGEST_UPLOAD_BYTES // 2**20:,} MB.")
    register.file.save("register", register.file.file, save=False)
    with transaction.atomic():
        register.save()
        register.job = import_register.enqueue(by=by, register=register.pk)
        register.save(update_fields=["job"])
        record("register.import", register, by=by)
    return register.job


@task("enrichment.remove_register", "Removing a register", queue=Queue.BULK)
def remove_register(run: Run, register: int) -> dict[str, str]:
    registers.delete_register(run, register)
    return {"message": "The register is gone."}


@transaction.atomic
def start_removal(register: Register, *, by: User | None) -> Job:
    Register.objects.filter(pk=register.pk).update(status=Register.Status.REMOVING)
    record("register.remove", register, by=by)
    job = remove_register.enqueue(by=by, register=register.pk)
    queue_re_enrichment(by=by)
    return job


# On the bulk queue, so that a slow service never keeps an import waiting.
@task("enrichment.check_customer", "Checking a customer against registers", queue=Queue.BULK)
def check_customer(run: Run, customer: int) -> dict[str, Any]:
    for found in Customer.objects.filter(pk=customer):
        answers = checks.check_all_sources(found)
        with run.atomic():
            new = checks.store([check for check in answers if not check.is_cached], by=run.user)
        reused = [checks.describe_cached(check) for check in answers if check.is_cached]
        return {
            "message": " ".join([f"New answers: {len(new)}.", *reused]),
            "reused": reused,
            "url": found.get_absolute_url(),
        }
    return {}


def running_job(customer: Customer) -> Job | None:
    return check_customer.jobs().unfinished().filter(arguments__customer=customer.pk).first()


def reused_answers(customer: Customer) -> list[str]:
    """What the latest run of checks said of the answers that it reused, while they are still in use."""
    recent = check_customer.jobs().filter(finished_at__gte=timezone.now() - checks.CACHE_LIFETIME)
    job = recent.filter(arguments__customer=customer.pk).last()
    return job.result.get("reused", []) if job else []


def start_checks(customer: Customer, *, by: User | None) -> Job:
    if not checks.has_sources(customer):
        raise InputError("There is nothing to check against. An admin can import a register or set a service's key.")
    return running_job(customer) or check_customer.enqueue(by=by, customer=customer.pk)
