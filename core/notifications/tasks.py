from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from core.jobs.models import Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from core.notifications.mail import send_link
from core.notifications.models import Notice

KEEP_READ, KEEP_UNREAD = timedelta(days=90), timedelta(days=365)


@task("notifications.mail", "Emailing a notice")
def mail_notice(run: Run, notice: int) -> None:
    """Email a notice once, unless its user has since lost the right to see it."""
    unsent = Notice.objects.filter(pk=notice).exclude(mail="")
    found = unsent.select_related("user").first()
    if found and found.user.email and unsent.visible_to(found.user).exists() and found.user.is_active:
        send_link([found.user.email], subject=found.mail.splitlines()[0], text=found.mail, url=found.url)
    unsent.update(mail="")


@task("notifications.prune", "Forgetting old notices", queue=Queue.BULK, every=timedelta(days=1))
def prune(run: Run) -> None:
    now = timezone.now()
    Notice.objects.filter(Q(read_at__lt=now - KEEP_READ) | Q(created_at__lt=now - KEEP_UNREAD)).delete()
    Notice.objects.orphaned().delete()
