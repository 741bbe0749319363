"""`field__mentions=text`, which every search of a name uses in place of `icontains`."""

from typing import Any

from django.db.models import Lookup
from django.db.models.lookups import IContains, Regex

from core.text import plain, spellings_pattern

_BYTES = {"sqlite": "length(CAST({} AS BLOB))", "postgresql": "octet_length({})"}


class Mentions(Lookup):
    """Contains the text, whatever its letter case and accents. SQLite's `icontains` knows the cases of ASCII alone."""

    lookup_name = "mentions"

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        column, of_column = self.process_lhs(compiler, connection)
        like, of_like = compiler.compile(IContains(self.lhs, plain(self.rhs)))
        regex, of_regex = compiler.compile(Regex(self.lhs, spellings_pattern(self.rhs)))
        # A regular expression is slow, so it is tried only on the few values that are not ASCII.
        is_wide = f"length({column}) < {_BYTES[connection.vendor].format(column)}"
        return f"({like} OR ({is_wide} AND {regex}))", (*of_like, *of_column, *of_column, *of_regex)
