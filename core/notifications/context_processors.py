from functools import cache
from typing import Any

from django.http import HttpRequest

from core.notifications.models import Notice


def unread_notices(request: HttpRequest) -> dict[str, Any]:
    """The count for the page's header. It is a function, so a fragment that has no header does not pay for it."""

    @cache
    def count() -> int:
        return Notice.objects.unread().visible_to(request.user).count() if request.user.is_authenticated else 0

    return {"unread_notices": count}
