"""What higher apps may follow."""

from django.dispatch import Signal

# Sent inside the act's own transaction, with `case`, `event` and `details`. The details hold no customer's text.
case_changed = Signal()
# The same for a change that no timeline shows, such as a new recommendation, with `cases` and `action`.
cases_updated = Signal()
# Sent with `document`, while its case is locked. A receiver that depends on it refuses by raising `InputError`.
check_document_removal = Signal()
