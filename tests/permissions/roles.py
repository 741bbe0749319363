"""The sets of roles that the tables beside this file are written in."""

NOBODY = frozenset()
BOOKKEEPER, ANALYST, ADMIN, AUDITOR = (frozenset([role]) for role in ("bookkeeper", "analyst", "admin", "auditor"))
EVERYONE = BOOKKEEPER | ANALYST | ADMIN | AUDITOR
PUBLIC = EVERYONE | {"anonymous"}
REVIEWERS = BOOKKEEPER | ANALYST
MANAGERS = ANALYST | ADMIN
OVERSEERS = ANALYST | ADMIN | AUDITOR
