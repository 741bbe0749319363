"""The ledger's job events, and the signals through which it consults higher apps."""

from django.dispatch import Signal

from core.jobs.registry import JobEvent

# Sent with `statement`, the id of a statement whose rows have become visible.
STATEMENT_IMPORTED = JobEvent("statement imported")
# Sent with `customers`, the ids of those who have lost a statement's rows.
STATEMENT_UNDONE = JobEvent("statement undone")
# Sent with `customers`, the ids of those whose names, industry or accounts were changed.
CUSTOMERS_CHANGED = JobEvent("customers changed")
# Sent with `customers`, the ids of those whose rows were enriched again.
ROWS_ENRICHED = JobEvent("rows enriched")

# Sent with `statement`. A receiver that depends on the statement refuses its undo by raising `InputError`.
check_statement_undo = Signal()
# Sent with `instance` and `by`, just before a person's change to a customer, account, rule or statement is saved.
before_edit = Signal()
# Sent with `account` and `by`, once a person has added an account.
account_added = Signal()
# Sent with `customers`, the ids of those whose categories, fraud alerts or fraud labels have changed.
findings_changed = Signal()
# Sent with `statement`, which is not yet saved, while its customer is locked. A receiver may raise `InputError`.
check_statement_upload = Signal()
# Sent with `statement`, in the transaction that makes its new rows visible.
rows_published = Signal()
# A receiver returns a queryset of a model that has the fields `customer` and `application_id`.
find_applications = Signal()
# Sent with `customer`. A receiver returns a query for the ids of those with the same email address or phone number.
find_same_contact = Signal()
