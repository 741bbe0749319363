from http import HTTPStatus

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import form_page, posted, showing_errors
from core.web.lists import list_page
from lending.webhooks import manage_webhooks
from lending.webhooks.filters import DeliveryFilter
from lending.webhooks.forms import WebhookForm
from lending.webhooks.models import Attempt, Delivery, Webhook
from lending.webhooks.tables import DELIVERY_EXPORT, STATUS_TONES, DeliveryTable

admin_form = Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
admin_act = Requires(write=Can.ADMINISTER)


def _visible_webhook(request: UserRequest, pk: int) -> Webhook:
    return get_object_or_404(Webhook.objects.visible_to(request.user), pk=pk)


@Requires(read=Can.VIEW_ADMIN)
def webhook_list(request: UserRequest) -> HttpResponse:
    counts = {status: Count("deliveries", filter=Q(deliveries__status=status)) for status in Delivery.Status.values}
    webhooks = Webhook.objects.visible_to(request.user).annotate(**counts).order_by("pk")
    return render(request, "webhooks/list.html", {"webhooks": webhooks})


@admin_form
def add(request: UserRequest) -> HttpResponse:
    form = WebhookForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            secret = manage_webhooks.add_webhook(form.instance, by=request.user)
            return render(request, "webhooks/secret.html", {"webhook": form.instance, "secret": secret})
    return form_page(request, form, title="New webhook", submit="Add webhook")


@Requires(read=Can.VIEW_ADMIN)
def detail(request: UserRequest, pk: int) -> HttpResponseBase:
    webhook = _visible_webhook(request, pk)
    undelivered = webhook.deliveries.exclude(status=Delivery.Status.DELIVERED).count()
    last = Attempt.objects.filter(delivery__webhook=webhook).last()
    was_gone = last is not None and last.status_code == HTTPStatus.GONE
    return list_page(
        request,
        "webhooks/detail.html",
        filters=DeliveryFilter(request.GET, webhook.deliveries.prefetch_related("attempts")),
        table=DeliveryTable,
        export=DELIVERY_EXPORT,
        context={"webhook": webhook, "undelivered": undelivered, "was_gone": was_gone},
    )


@admin_form
def edit(request: UserRequest, pk: int) -> HttpResponse:
    form = WebhookForm(posted(request), instance=(webhook := _visible_webhook(request, pk)))
    if form.is_valid():
        with showing_errors(form):
            manage_webhooks.change_webhook(webhook, by=request.user)
            messages.success(request, f"{webhook} is saved.")
            return redirect(webhook)
    return form_page(request, form, title=f"Edit webhook {pk}", submit="Save")


@admin_act
def replace_secret(request: UserRequest, pk: int) -> HttpResponse:
    secret = manage_webhooks.replace_secret(webhook := _visible_webhook(request, pk), by=request.user)
    return render(request, "webhooks/secret.html", {"webhook": webhook, "secret": secret, "is_replacement": True})


@admin_act
def remove(request: UserRequest, pk: int) -> HttpResponse:
    manage_webhooks.remove_webhook(_visible_webhook(request, pk), by=request.user)
    messages.success(request, "The webhook and its log are removed.")
    return redirect("webhooks:list")


@admin_act
def send_test(request: UserRequest, pk: int) -> HttpResponse:
    return redirect(manage_webhooks.send_test(_visible_webhook(request, pk), by=request.user))


def _when_resent(webhook: Webhook) -> str:
    return "will be sent again" if webhook.is_active else "will be sent once the webhook is resumed"


@admin_act
def resend_undelivered(request: UserRequest, pk: int) -> HttpResponse:
    count = manage_webhooks.resend_undelivered(webhook := _visible_webhook(request, pk), by=request.user)
    messages.success(request, f"{count:,} message{pluralize(count)} {_when_resent(webhook)}.")
    return redirect(webhook)


@Requires(read=Can.VIEW_ADMIN, write=Can.ADMINISTER)
def delivery(request: UserRequest, pk: int) -> HttpResponse:
    """Posting to it resends it."""
    chosen = Delivery.objects.visible_to(request.user).filter(pk=pk)
    found = get_object_or_404(chosen.select_related("webhook"))
    if request.method == "POST":
        manage_webhooks.resend(found.webhook, chosen, by=request.user)
        messages.success(request, f"The message {_when_resent(found.webhook)}.")
        return redirect(found)
    context = {"delivery": found, "tone": STATUS_TONES[found.get_status_display()]}
    return render(request, "webhooks/delivery.html", context)
