from rest_framework.pagination import CursorPagination


class IdCursorPagination(CursorPagination):
    """Ordered by id, because a cursor over a column with many ties repeats and drops rows."""

    ordering = "pk"
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000
