from tests.permissions.roles import ADMIN, AUDITOR, EVERYONE, NOBODY, PUBLIC

TABLE = {
    "account_login": (PUBLIC, PUBLIC),
    "account_logout": (PUBLIC, PUBLIC),
    "account_inactive": (PUBLIC, NOBODY),
    "account_change_password": (EVERYONE, EVERYONE),
    "users:list": (ADMIN | AUDITOR, NOBODY),
    "users:new": (ADMIN, ADMIN),
    "users:detail": (ADMIN | AUDITOR, ADMIN),
    "users:reset_password": (NOBODY, ADMIN),
    "users:tokens": (EVERYONE, EVERYONE),
    "api:user-list": (ADMIN | AUDITOR, ADMIN),
    "api:user-detail": (ADMIN | AUDITOR, ADMIN),
    "api:user-reset-password": (NOBODY, ADMIN),
}
