from tests.permissions.roles import NOBODY, OVERSEERS

TABLE = dict.fromkeys(
    ["reports:first", "reports:report", "reports:cases", "api:report", "api:report-cases"], (OVERSEERS, NOBODY)
)
