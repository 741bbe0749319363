"""The page that lists a resource: filtered and sorted through its URL, and exportable."""

from typing import Any

from django.db.models import QuerySet
from django.forms import BoundField, IntegerField
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.http import urlencode
from django_filters import FilterSet
from django_tables2 import LazyPaginator, RequestConfig, Table

from core.access.guards import UserRequest
from core.audit.trail import record
from core.web.exports import Export
from core.web.forms import cleaned

PAGE_ROWS = 50
SCOPE = ("customer", "sample")


def filtered(filters: FilterSet) -> QuerySet[Any]:
    """Return the filtered queryset for an export or a bulk action, or raise `InputError` if a value is invalid.

    django-filter would ignore the invalid value, and the action would affect more rows than intended.
    """
    if filters.is_bound:
        cleaned(filters.form)
    rows: QuerySet[Any] = filters.qs
    return rows


def _sorted(request: UserRequest, table: Table) -> Table:
    RequestConfig(request, paginate=False).configure(table)
    if isinstance(rows := table.data.data, QuerySet) and rows.query.order_by:
        # Ties need an order of their own, or a row can show on two pages, or on none.
        table.data.data = rows.order_by(*rows.query.order_by, "-pk" if str(rows.query.order_by[0])[0] == "-" else "pk")
    return table


def paginated(request: UserRequest, table: Table) -> Table:
    """`table`, sorted and cut to the page that the URL asks for."""
    table = _sorted(request, table)
    asked = request.GET.get(table.prefixed_page_field, "")
    page = int(asked) if asked.isdecimal() and len(asked) < 6 and int(asked) else 1
    if page > 1 and not table.rows.data[(page - 1) * PAGE_ROWS : (page - 1) * PAGE_ROWS + 1]:
        page = 1
    return table.paginate(LazyPaginator, per_page=PAGE_ROWS, page=page)


def list_page(
    request: UserRequest,
    template: str,
    *,
    filters: FilterSet,
    table: type[Table],
    export: Export | None = None,
    context: dict[str, Any] | None = None,
) -> HttpResponseBase:
    """Render a filtered, sorted, paginated list, or its export. `template` must extend list.html."""
    if export and (extension := request.GET.get("export")):
        response = export.response(_sorted(request, table(filtered(filters))).data.data, extension)
        used = sorted(name for name in filters.filters if request.GET.get(name))
        record("export", by=request.user, what=export.name, format=extension, filters=used)
        return response
    rows = filters.qs if filters.is_valid() else filters.queryset.none()
    context = filter_context(filters) | (context or {})
    shown = table(rows, empty_text="Nothing matches these filters." if context["is_filtered"] else None)
    page = {"table": paginated(request, shown), "export_formats": ("csv", "xlsx") if export else ()}
    return render(request, template, page | context)


def filter_context(filters: FilterSet) -> dict[str, Any]:
    """Build the context for partials/filters.html.

    The FilterSet's `prominent` filters are shown, along with any others in use. The link that clears the filters keeps
    the `SCOPE` parameters: the customer, and the choice between sample and real data.
    """
    visible = {field.name for field in filters.form.visible_fields()}
    scope = {name: value for name in SCOPE if name not in visible and (value := filters.data.get(name))}
    customer = scope.get("customer")
    linked = [field for field in filters.form.hidden_fields() if field.data and field.name != "sample"]
    shown = [
        field
        for field in filters.form.visible_fields()
        if field.data or not (customer and field.name == "customer_name")
    ]
    prominent = getattr(filters, "prominent", [field.name for field in shown])
    prominent = [*prominent, *(field.name for field in shown if field.data and field.name not in prominent)]
    return {
        "filters": filters,
        "prominent_filters": [filters.form[name] for name in prominent if filters.form[name] in shown],
        "other_filters": [field for field in shown if field.name not in prominent],
        "linked_filters": [(_hidden_filter_label(field), _query_without(filters, field.name)) for field in linked],
        "cleared": urlencode(scope),
        "is_filtered": any(
            field.data not in (None, "", [], False) for field in filters.form if field.name not in scope
        ),
    }


def _hidden_filter_label(field: BoundField) -> str:
    if title := getattr(field.field, "title", ""):
        return str(title)
    name = field.name.replace("_", " ")
    return f"This {name} only" if isinstance(field.field, IntegerField) else "Chosen rows only"


def _query_without(filters: FilterSet, name: str) -> str:
    return urlencode({key: value for key, value in filters.data.items() if key not in (name, "page")})
