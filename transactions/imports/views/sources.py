"""A statement's rows beside its pages, and the other customers that a customer is tied to."""

from contextlib import suppress

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import id_in_query
from transactions.formats.reading import ReadError, Reading
from transactions.formats.source_document import Place, SourceDocument
from transactions.imports import uploads
from transactions.imports.linked_customers import shared_details, shared_records
from transactions.imports.read_uploads import NotReadYetError, corrections_of
from transactions.imports.statement_pages import page_as_jpeg, pages_of
from transactions.imports.views.statements import visible_statement
from transactions.ledger.models import Customer, Statement, Transaction
from transactions.ledger.views import visible_customer

RELATED_SHOWN = 50
MARGIN = 0.002


@Requires(read=Can.USE)
def source(request: UserRequest, pk: int) -> HttpResponse:
    """One page, with `?line=` marked. With no line or `?page=`, it opens where the balances first break."""
    statement, document = _with_pages(request, pk)
    breaks = {one["line"]: one for found in statement.coverages.values_list("breaks", flat=True) for one in found}
    page = id_in_query(request, "page")
    line = id_in_query(request, "line") or (None if page else min(breaks, default=None))
    chosen = document.places.get(line or 0)
    page = chosen.page if chosen else min(page or 1, document.page_count)
    lines = [number for number, place in document.places.items() if place.page == page]
    visible = Transaction.objects.visible_to(request.user)
    copies = dict(statement.sightings.filter(line__in=lines).values_list("transaction", "line"))
    lines += [one.line for one in corrections_of(statement) if one.page == page]
    rows = {row.line: row for row in visible.filter(statement=statement, line__in=lines)}
    rows |= {copies[row.pk]: row for row in visible.filter(pk__in=copies)}
    signs = [(sign.text, box(sign.place)) for sign in document.forgery_signs if sign.place and sign.place.page == page]
    context = {
        "statement": statement,
        "page": page,
        "page_count": document.page_count,
        "line": line,
        "chosen": chosen and box(chosen),
        "break": breaks.get(line),
        "rows": [(number, row, number in breaks) for number, row in sorted(rows.items())],
        "signs": signs,
        "sign_texts": list(dict.fromkeys(text for text, _ in signs)),
    }
    return render(request, "statements/source.html", context)


@Requires(read=Can.USE)
@never_cache
def page_image(request: UserRequest, pk: int, page: int) -> HttpResponse:
    statement, document = _with_pages(request, pk)
    if not 1 <= page <= document.page_count:
        raise Http404
    return HttpResponse(page_as_jpeg(statement, page), content_type="image/jpeg")


@Requires(read=Can.USE)
def transaction_panel(request: UserRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(Transaction.objects.visible_to(request.user), pk=pk)
    document = pages_of(row.statement)
    context = {"row": row, "place": document and document.places.get(row.line)}
    return render(request, "statements/source_panel.html", context)


@Requires(read=Can.USE)
def related_panel(request: UserRequest, pk: int) -> HttpResponse:
    customer, visible = visible_customer(request, pk), Customer.objects.visible_to(request.user)
    records, details = shared_records(customer), shared_details(customer, visible)
    others = visible.filter(pk__in=[*records, *details]).order_by("pk")[:RELATED_SHOWN]
    related = [(other, records.get(other.pk, []), details.get(other.pk, [])) for other in others]
    return render(request, "statements/related_panel.html", {"related": related})


def waiting_reading(statement: Statement) -> Reading | None:
    with suppress(NotReadYetError, ReadError):
        return uploads.preview(statement)
    return None


def _with_pages(request: UserRequest, pk: int) -> tuple[Statement, SourceDocument]:
    statement = visible_statement(request, pk)
    reading = waiting_reading(statement) if statement.status == Statement.Status.WAITING else None
    document = reading.source if reading else pages_of(statement)
    if statement.status == Statement.Status.REMOVING or not document:
        raise Http404
    return statement, document


def box(place: Place) -> list[str]:
    """An SVG rectangle's x, y, width and height, a little outside the text."""
    width, height = place.right - place.left, place.bottom - place.top
    return [
        f"{size:.4f}" for size in (place.left - MARGIN, place.top - MARGIN, width + 2 * MARGIN, height + 2 * MARGIN)
    ]
