from tests.permissions.roles import NOBODY, PUBLIC

TABLE = {
    "operations:health": (PUBLIC, NOBODY),
    "operations:readiness": (PUBLIC, NOBODY),
    "operations:metrics": (NOBODY, NOBODY),  # It has a token of its own.
}
