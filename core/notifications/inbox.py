"""Sending notices, and marking them as read."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Model
from django.urls import resolve
from django.utils import timezone

from core.notifications.mail import mail_is_set_up
from core.notifications.models import Notice, NoticeQuerySet
from core.notifications.tasks import mail_notice


@transaction.atomic(savepoint=False)
def notify(
    users: Iterable[User | None], text: str, url: str, *, about: Model | None, by: User | None = None, mail: str = ""
) -> list[Notice]:
    """Put a notice in each user's inbox. Call it inside the action's own transaction.

    `url` is the path of one of the site's pages. `about` is the row that the text speaks of, such as a case, and its
    model must have `objects.visible_to`. The notice shows only while its user may see both, and is erased with that
    row. Pass None only if the text names nothing that a user could lose the right to see.

    `by`, who acted, is not told. `mail` is also emailed with the link, where mail is set up. Its first line is the
    subject. Mail cannot be erased, so it must hold no customer's text.
    """
    if about and not hasattr(type(about)._default_manager, "visible_to"):
        raise TypeError(f"{about._meta.label} has no visible_to, so a notice cannot be about it.")
    requires = getattr(resolve(urlsplit(url).path).func, "requires", None)
    content = {
        "text": text,
        "url": url,
        "permission": requires.read if requires else "",
        "subject_type": about._meta.label if about else "",
        "subject_id": about.pk if about else None,
    }
    notices = []
    for user in dict.fromkeys(users):
        if user is None or user == by or not user.is_active:
            continue
        is_mailed = bool(mail and user.email and mail_is_set_up())
        user.notices.unread().filter(**content, mail="").delete()  # The new one takes the place of an unread copy.
        notices.append(Notice.objects.create(user=user, **content, mail=mail if is_mailed else ""))
        if is_mailed:
            mail_notice.enqueue(by=None, notice=notices[-1].pk)
    return notices


def mark_read(notices: NoticeQuerySet) -> int:
    """Returns how many were unread."""
    return notices.unread().update(read_at=timezone.now())
