from tests.permissions.roles import MANAGERS, NOBODY, OVERSEERS

TABLE = {
    "challengers:train": (MANAGERS, MANAGERS),
    "challengers:version_panel": (OVERSEERS, NOBODY),
    "challengers:case_panel": (OVERSEERS, NOBODY),
    "api:challengers": (NOBODY, MANAGERS),
}
