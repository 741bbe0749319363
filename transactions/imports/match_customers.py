"""Finding the stored customer that a file or a person names, or making a new one."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction
from stdnum.au import abn

from core.db.locks import advisory_lock
from core.errors import ConflictError, InputError
from core.text import name_key
from transactions.formats.reading import Application, ReadError
from transactions.ledger.customers import save_account, save_customer
from transactions.ledger.models import Account, Customer
from transactions.ledger.models.customers import CustomerQuerySet

# Without this lock, two files that name the same new customer or account at once would each create it.
MATCHING_LOCK = "finding owners"


def customers_named(names: Iterable[str], *, by: User | None) -> dict[str, Customer]:
    """For each name, however it is written, the customer that `by` may see, or else a new one that is not yet saved."""
    stored = list(_real_customers(by).reverse().values_list("pk", "name"))
    exact, alike = ({key(name): pk for pk, name in stored} for key in (str.casefold, name_key))
    written = {name: name.strip()[:200] for name in names}
    ids = {name: exact.get(text.casefold()) or alike.get(name_key(text)) for name, text in written.items()}
    known = Customer.objects.in_bulk(set(filter(None, ids.values())))
    new: dict[str, Customer] = {}
    return {
        name: known[pk] if (pk := ids[name]) else new.setdefault(name_key(text), Customer(name=text, created_by=by))
        for name, text in written.items()
    }


def customer_named(name: str, *, by: User | None) -> Customer:
    if not name.strip():
        raise InputError("A customer needs a name.")
    return customers_named([name], by=by)[name]


@transaction.atomic
def customer_of(application: Application, *, by: User | None) -> Customer:
    """The application's customer, who is stored if they are new."""
    advisory_lock(MATCHING_LOCK)
    number = _abn_of(application)
    name = (application.business_name or f"Application {application.id}")[:200]
    known = customer_known_as(name, number, by=by)
    customer = known or Customer(name=name, industry=(application.industry or "")[:100])
    if not known or (number and not known.abn):
        customer.abn = number
        save_customer(customer, by=by)
    return customer


def customer_known_as(name: str, number: str, *, by: User | None) -> Customer | None:
    """Matched by ABN and then by name. The same name with another ABN is somebody else."""
    customers = _real_customers(by)
    if number and (registered := customers.filter(abn=number).first()):
        return registered
    named = (customers.filter(abn="") if number else customers).called(name)
    return min(named, key=lambda customer: customer.name.casefold() != name.casefold(), default=None)


def check_abn(application: Application | None, customer: Customer | None) -> None:
    """Refuse a document that states another ABN than that of the customer who was chosen for it."""
    number = _abn_of(application) if application else ""
    if number and customer and customer.abn not in ("", number):
        raise ReadError(f"The document is for the ABN {number}, but that of {customer} is {customer.abn}.")


def refuse_sample(customer: Customer | None) -> None:
    """Real rows in a sample customer would be left out of figures and training, and deleted with the samples."""
    if customer and customer.is_sample:
        raise InputError(f"{customer} is a sample, and holds only made-up statements. Add a customer for this file.")


def stored_or_same(customer: Customer, *, by: User | None) -> Customer:
    """The stored customer of a new one's name, if another request has made one meanwhile."""
    advisory_lock(MATCHING_LOCK)
    return named if (named := customer_named(customer.name, by=by)).pk else customer


def lock_destination(customer: Customer | None, account: Account | None) -> None:
    """Keep a stored customer and account from being deleted until the caller commits."""
    for chosen in (customer, account):
        if chosen and chosen.pk and not type(chosen).objects.select_for_update(no_key=True).filter(pk=chosen.pk):
            raise ConflictError(f"That {chosen._meta.verbose_name} has been removed meanwhile.")


def save_if_new(customer: Customer | None, account: Account | None = None, *, by: User | None) -> None:
    if customer and customer.pk is None:
        save_customer(customer, by=by)
    if account and account.pk is None:
        save_account(account, by=by)


def _abn_of(application: Application) -> str:
    return str(abn.compact(application.abn or ""))[:14]


def _real_customers(by: User | None) -> CustomerQuerySet:
    customers = Customer.objects.filter(is_sample=False).order_by("pk")
    return customers.visible_to(by) if by else customers
