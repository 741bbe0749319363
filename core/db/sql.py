from typing import Any

from django.db import connection


def execute(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """Run raw SQL and return its rows, if it has any."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else []
