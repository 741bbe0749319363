from tests.permissions.roles import NOBODY, PUBLIC

TABLE = {"operations:health": (PUBLIC, NOBODY)}
