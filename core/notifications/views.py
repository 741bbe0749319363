from django.contrib import messages
from django.db.models import Max
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.notifications.filters import NoticeFilter
from core.notifications.forms import MarkReadForm
from core.notifications.inbox import mark_read
from core.notifications.models import Notice
from core.notifications.tables import NoticeTable
from core.web.forms import cleaned
from core.web.lists import list_page


@Requires(read=Can.USE)
def notice_list(request: UserRequest) -> HttpResponseBase:
    notices = Notice.objects.visible_to(request.user)
    context = notices.unread().aggregate(newest_unread=Max("pk"))
    filters = NoticeFilter(request.GET, notices)
    return list_page(request, "notifications/list.html", filters=filters, table=NoticeTable, context=context)


@Requires(write=Can.USE)
def notice_open(request: UserRequest, pk: int) -> HttpResponse:
    notices = Notice.objects.visible_to(request.user).filter(pk=pk)
    mark_read(notices)
    return redirect(get_object_or_404(notices).url)


@Requires(write=Can.USE)
def notices_read(request: UserRequest) -> HttpResponse:
    up_to = cleaned(MarkReadForm(request.POST))["up_to"]
    count = mark_read(Notice.objects.visible_to(request.user).filter(pk__lte=up_to))
    messages.success(request, f"Notices marked as read: {count:,}.")
    return redirect("notifications:list")
