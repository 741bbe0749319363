from typing import Any

from django.db import connection


def execute(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """Run a statement that the ORM has no words for, and return its rows, if it has any."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else []
