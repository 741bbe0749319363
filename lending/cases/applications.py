"""Opening a case from an application document."""

import hashlib
import io
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils.text import slugify
from stdnum.au import abn

from core.errors import ConflictError
from core.web.forms import check_fields
from lending.cases.models import Case
from lending.cases.workflow import REQUEST_FIELDS, save_case, usual_case
from transactions.formats.application import read_application
from transactions.formats.reading import Application, ReadError, Reading
from transactions.imports.match_customers import customer_of
from transactions.imports.uploads import receive


def receive_application(document: bytes, *, by: User) -> tuple[Case, bool]:
    """Open or update a case from an application document. Return the case and whether it is new.

    A job imports the document's transactions. Posting the same document again changes nothing. A revised one adds its
    new rows and terms to a case that is still open.
    """
    reading = read_application(document, currency=settings.CURRENCY)
    application = reading.application
    if application is None or not application.id:
        raise ReadError("The document has no ApplicationId.")
    try:
        return _store(document, reading, application, by)
    except IntegrityError:  # The same application, posted twice at once.
        return _store(document, reading, application, by)


@transaction.atomic
def _store(document: bytes, reading: Reading, application: Application, by: User) -> tuple[Case, bool]:
    case = Case.objects.filter(application_id=application.id).first()
    case = case or usual_case(customer_of(application, by=by), application_id=application.id)
    is_new = case.pk is None
    if application.abn and case.customer.abn not in ("", abn.compact(application.abn)):
        raise ConflictError(f"{case} already has this ApplicationId, for a business with another ABN.")
    if not is_new and case.customer.statements.filter(sha256=hashlib.sha256(document).hexdigest()).exists():
        return case, False
    for name, value in _terms(application).items():
        setattr(case, name, value)
    check_fields(case, REQUEST_FIELDS)
    save_case(case, by=by)
    filename = f"application-{slugify(application.id)}.json"
    receive(io.BytesIO(document), filename, by=by, customer=case.customer, reading=reading, confirmed=True)
    return case, is_new


def as_percent(rate: Decimal) -> Decimal:
    """A rate below 1 is read as a fraction, so 0.12 means 12%."""
    return rate * 100 if 0 < rate < 1 else rate


def _terms(application: Application) -> dict[str, Any]:
    """The loan terms that the application states."""
    rate = application.rate
    if rate is not None and 0 < rate < 1000:
        rate = round(as_percent(rate), 3)
    stated = {"amount": application.loan_amount, "term_months": application.term_months, "rate": rate}
    return {name: value for name, value in stated.items() if value is not None}
