from transactions.enrichment import checks, refreshing, registers
from transactions.jobs.models import Queue
from transactions.jobs.queueing import task
from transactions.jobs.running import Run
from transactions.ledger.models import Customer, Transaction


@task("Enriching stored transactions again", queue=Queue.BULK)
def enrich_stored(run: Run, customers: list[int] | None = None, counterparty: int | None = None) -> dict[str, str]:
    chosen = Customer.objects.all() if customers is None else Customer.objects.filter(pk__in=customers)
    if counterparty:
        chosen = chosen.filter(pk__in=Transaction.objects.filter(counterparty=counterparty).values("customer"))
    return {"message": f"Rows changed: {refreshing.refresh(run, chosen):,}."}


@task("Importing a register", queue=Queue.BULK)
def import_register(run: Run, register: int) -> dict[str, str]:
    return registers.import_entries(run, register)


@task("Removing a register", queue=Queue.BULK)
def remove_register(run: Run, register: int) -> dict[str, str]:
    registers.delete_register(run, register)
    return {"message": "The register is gone."}


# On the bulk queue, so that a slow service never keeps an import waiting.
@task("Checking a customer against registers", queue=Queue.BULK)
def check_customer(run: Run, customer: int) -> dict[str, str]:
    for found in Customer.objects.filter(pk=customer):
        answers = checks.ask_every_source(found)
        with run.atomic():
            checks.store(answers, by=run.user)
        return {"message": f"New answers: {len(answers)}.", "url": found.get_absolute_url()}
    return {}
