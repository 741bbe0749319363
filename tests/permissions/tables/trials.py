from tests.permissions.roles import ADMIN, ANALYST, NOBODY, OVERSEERS

TABLE = {
    "trials:list": (OVERSEERS, NOBODY),
    "trials:new": (ADMIN, ADMIN),
    "trials:detail": (OVERSEERS, ADMIN),
    "trials:settle": (ANALYST, ANALYST),
    "trials:home_panel": (ANALYST, NOBODY),
    "api:trial-list": (OVERSEERS, NOBODY),
    "api:trial-detail": (OVERSEERS, NOBODY),
}
