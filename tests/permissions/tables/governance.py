from tests.permissions.roles import ADMIN, OVERSEERS

TABLE = {"governance:promotion_panel": (OVERSEERS, ADMIN)}
