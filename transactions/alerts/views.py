"""The queue of alerts, and the fraud labels that deciding them gives."""

from django.contrib import messages
from django.db.models import Count, F
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned, form_page, posted, showing_errors
from core.web.lists import filtered, list_page
from transactions.alerts import fraud_labels
from transactions.alerts.challenger import risk_reasons
from transactions.alerts.displays import display_of, in_trial
from transactions.alerts.filters import AlertFilter, FraudLabelFilter
from transactions.alerts.forms import AlertDecisionForm, BulkDecisionForm, FraudLabelForm, FraudLabelImportForm
from transactions.alerts.label_import import import_fraud_labels
from transactions.alerts.models import Alert, FraudLabel
from transactions.alerts.reasons import reasons
from transactions.alerts.run_rules import open_alerts
from transactions.alerts.tables import (
    ALERT_EXPORT,
    FRAUD_LABEL_EXPORT,
    AlertTable,
    BlindAlertTable,
    FraudLabelTable,
    RankedAlertTable,
)
from transactions.ledger.models import Transaction
from transactions.ledger.neighbours import neighbouring_rows
from transactions.ledger.views import visible_customer
from transactions.trials.assignment import record_decision

PANEL_ROWS = 8
IMPORT_HELP = """The file needs a fraud column of 1 or 0, or yes or no. Rows where it is blank are passed over.

Name each transaction by the id that an export of transactions gives, by its external_id, or by its date and amount, \
with its customer and description where those are needed to tell rows apart."""


@Requires(read=Can.VIEW_ALL)
def alert_list(request: UserRequest) -> HttpResponseBase:
    query = request.GET.copy()
    query.setdefault("status", Alert.Status.OPEN)
    filters = AlertFilter(query, Alert.objects.visible_to(request.user).select_related("transaction__customer"))
    context = {"open": filters.qs.open().count() if filters.is_valid() else 0}
    if not request.GET:
        context["is_filtered"] = False
    table = RankedAlertTable if filters.queryset.open().by_risk().exists() else AlertTable
    if in_trial(request.user):
        table, context["in_trial"] = BlindAlertTable, True
    return list_page(request, "alerts/list.html", filters=filters, table=table, export=ALERT_EXPORT, context=context)


@Requires(read=Can.VIEW_ALL, write=Can.DECIDE)
def alert_detail(request: UserRequest, pk: int) -> HttpResponse:
    alerts = Alert.objects.visible_to(request.user)
    alert = get_object_or_404(alerts.select_related("transaction__customer", "transaction__account"), pk=pk)
    row, form = alert.transaction, AlertDecisionForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            fraud_labels.decide(alerts.filter(pk=pk), by=request.user, **form.cleaned_data)
            ticket, verdict = request.POST.get("ticket", ""), form.cleaned_data["verdict"]
            record_decision(ticket, rows=[row.pk], answer=verdict, by=request.user)
            messages.success(request, f"{alert} is {fraud_labels.ALERT_STATUS[verdict]}.")
            following = open_alerts(row.customer).order_by("pk").first() or alerts.open().order_by("pk").first()
            return redirect(alerts.open().by_risk().first() or following or "alerts:list")
    context = {
        "alert": alert,
        "row": row,
        "shown": display_of(alert, request.user),
        "reasons": reasons(alert),
        "risk_reasons": risk_reasons(alert),
        "nearby": [(other, other == row) for other in neighbouring_rows(row)],
        "form": form,
    }
    return render(request, "alerts/detail.html", context, status=400 if form.errors else 200)


@Requires(read=Can.DECIDE, write=Can.DECIDE)
def decide_many(request: UserRequest) -> HttpResponse:
    alerts = filtered(AlertFilter(request.GET, Alert.objects.visible_to(request.user).open()))
    count = alerts.count()
    form = BulkDecisionForm(posted(request), initial={"expected": count})
    if form.is_valid():
        fraud_labels.decide(alerts, by=request.user, **form.cleaned_data)
        messages.success(request, f"Alerts {fraud_labels.ALERT_STATUS[form.cleaned_data['verdict']]}: {count:,}.")
        return redirect("alerts:list")
    title = f"Decide {count:,} open alert{pluralize(count)}"
    return form_page(request, form, title=title, submit=title, intro="Each becomes a label for the next search.")


@Requires(read=Can.VIEW_ALL)
def fraud_label_list(request: UserRequest) -> HttpResponseBase:
    labels = FraudLabel.objects.visible_to(request.user).in_force().select_related("transaction__customer", "by")
    filters = FraudLabelFilter(request.GET, labels)
    return list_page(
        request, "alerts/fraud_labels.html", filters=filters, table=FraudLabelTable, export=FRAUD_LABEL_EXPORT
    )


@Requires(read=Can.DECIDE, write=Can.DECIDE)
def fraud_label_import(request: UserRequest) -> HttpResponse:
    form = FraudLabelImportForm(posted(request), request.FILES or None)
    if form.is_valid():
        with showing_errors(form):
            new = import_fraud_labels(form.cleaned_data["file"], by=request.user)
            messages.success(request, f"New labels: {new.fraud:,} fraud and {new.genuine:,} not fraud.")
            return redirect("alerts:marks")
    return form_page(request, form, title="Import fraud labels", submit="Import labels", intro=IMPORT_HELP)


@Requires(read=Can.DECIDE)
def home_panel(request: UserRequest) -> HttpResponse:
    alerts = Alert.objects.visible_to(request.user).open()
    counts = alerts.values("transaction__customer", name=F("transaction__customer__name")).annotate(open=Count("pk"))
    context = {"customers": counts.order_by("-open", "name")[:PANEL_ROWS], "open": alerts.count()}
    return render(request, "alerts/home_panel.html", context)


@Requires(read=Can.VIEW_ALL)
def customer_panel(request: UserRequest, pk: int) -> HttpResponse:
    customer = visible_customer(request, pk)
    alerts = open_alerts(customer)
    context = {
        "alerts": alerts.select_related("transaction").order_by("-transaction__date", "-pk")[:PANEL_ROWS],
        "open": alerts.count(),
        "frauds": FraudLabel.objects.in_force()
        .filter(transaction__customer=customer, verdict=FraudLabel.Verdict.FRAUD)
        .count(),
        "customer": customer,
        "in_trial": in_trial(request.user),
    }
    return render(request, "alerts/customer_panel.html", context)


@Requires(read=Can.VIEW_ALL, write=Can.DECIDE)
def transaction_panel(request: UserRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(Transaction.objects.visible_to(request.user), pk=pk)
    if request.method == "POST":
        fraud_labels.label_row(row, by=request.user, **cleaned(FraudLabelForm(request.POST)))
    labels = list(row.fraud_marks.select_related("by").order_by("-pk"))
    context = {
        "row": row,
        "fraud_labels": labels,
        "verdict": labels[0].verdict if labels else FraudLabel.Verdict.WITHDRAWN,
        "alert": Alert.objects.filter(transaction=row).first(),
        "in_trial": in_trial(request.user),
        "form": FraudLabelForm(initial={"seen": len(labels)}),
    }
    return render(request, "alerts/transaction_panel.html", context)
