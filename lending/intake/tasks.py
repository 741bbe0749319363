from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from core.errors import InputError
from core.jobs.models import Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from lending.cases.models import Case
from lending.intake import inbox, reminders, replies
from lending.intake.access_codes import CODE_LASTS, issue_code
from lending.intake.applications import UNNAMED, name_after_holder
from lending.intake.links import issue_address
from lending.intake.mailbox import check_mailbox
from lending.intake.models import AccessCode, ApplicantLink
from lending.intake.outgoing_mail import mail_contact
from transactions.ledger.events import STATEMENT_IMPORTED
from transactions.ledger.follow_ups import join_follow_ups
from transactions.ledger.models import Statement


@task("intake.mail_link", "Emailing a link to an applicant or broker")
def mail_link(run: Run, link: int) -> None:
    """The address is made here, so that no job or table ever holds it."""
    unsent = ApplicantLink.objects.working().filter(pk=link, mailed_at=None)
    if (found := unsent.first()) and found.contact:
        try:
            mail_contact(found.contact, "link", link=found, url=f"{settings.SITE_URL}{issue_address(found)}")
        except InputError:
            replies.tell_analysts(found.case, f"The link for {found.case.customer} could not be emailed.")
            raise
        unsent.update(mailed_at=timezone.now())


@task("intake.mail_code", "Emailing a code to an applicant")
def mail_code(run: Run, code: int) -> None:
    unused = AccessCode.objects.filter(pk=code, used_at=None, created_at__gt=timezone.now() - CODE_LASTS)
    if (found := unused.first()) and found.contact:
        mail_contact(found.contact, "code", code=issue_code(found))


@task("intake.follow_import", "Following up an application's statement", after=[STATEMENT_IMPORTED])
def follow_import(run: Run, statement: int) -> None:
    statements = Statement.objects.filter(pk__in=join_follow_ups(run, statement))
    for imported in statements.filter(customer__name=UNNAMED):
        name_after_holder(imported)
    for case in Case.objects.filter(customer__in=statements.values("customer"), status=Case.Status.WAITING):
        replies.resume_if_complete(case)


@task(
    "intake.check_mailbox",
    "Checking the applications mailbox",
    queue=Queue.BULK,
    every=timedelta(minutes=1) if settings.IMAP_URL else None,
)
def fetch_mail(run: Run) -> None:
    check_mailbox(run.progress)


@task("intake.remind", "Sending reminders", queue=Queue.BULK, every=timedelta(hours=1))
def remind(run: Run) -> None:
    reminders.remind_applicants(lambda link: mail_link.enqueue(by=None, link=link.pk))
    reminders.remind_analysts()


@task("intake.prune", "Forgetting dismissed mail and old codes", queue=Queue.BULK, every=timedelta(days=1))
def prune(run: Run) -> None:
    inbox.delete_old_dismissed()
    AccessCode.objects.filter(created_at__lt=timezone.now() - timedelta(days=2)).delete()
