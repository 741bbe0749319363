from tests.permissions.roles import ADMIN, AUDITOR, NOBODY

READERS = ADMIN | AUDITOR
TABLE = {
    "privacy:audit": (READERS, NOBODY),
    "privacy:verify": (READERS, NOBODY),
    "privacy:retention": (READERS, NOBODY),
    "privacy:edit_retention": (ADMIN, ADMIN),
    "privacy:erase_due": (ADMIN, ADMIN),
    "privacy:erasure": (READERS, ADMIN),
    "privacy:customer_panel": (READERS, NOBODY),
    "privacy:export": (ADMIN, NOBODY),
    "privacy:erase": (ADMIN, ADMIN),
    "api:audit-list": (READERS, NOBODY),
    "api:audit-detail": (READERS, NOBODY),
    "api:audit-verify": (READERS, NOBODY),
    "api:erasure-list": (READERS, ADMIN),
    "api:erasure-near-matches": (NOBODY, ADMIN),
    "api:erasure-detail": (READERS, NOBODY),
    "api:retention": (READERS, ADMIN),
    "api:customer-export": (ADMIN, NOBODY),
}
