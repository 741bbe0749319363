"""Erasure signals that other apps can receive."""

from django.dispatch import Signal

# Sent with `erasure` and `customer`, inside the transaction that deletes the customer's row. A receiver may add the
# names of files to delete to `erasure.journal["files"]`.
customer_deleted = Signal()
