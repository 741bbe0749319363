from tests.permissions.roles import NOBODY, OVERSEERS

TABLE = {"learning:version": (OVERSEERS, NOBODY)}
