"""The sets of roles that the tables beside this file are written in."""

NOBODY = frozenset()
BOOKKEEPER, ANALYST, ADMIN, AUDITOR = (frozenset([role]) for role in ("bookkeeper", "analyst", "admin", "auditor"))
SAMPLE_ANALYST = frozenset(["sample_analyst"])
EVERYONE = BOOKKEEPER | ANALYST | ADMIN | AUDITOR | SAMPLE_ANALYST
PUBLIC = EVERYONE | {"anonymous"}
REVIEWERS = BOOKKEEPER | ANALYST
MANAGERS = ANALYST | ADMIN
OVERSEERS = ANALYST | ADMIN | AUDITOR
