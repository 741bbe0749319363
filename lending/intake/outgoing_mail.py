"""Mail to applicants and brokers. It holds no customer's text, since mail cannot be erased and may go astray."""

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string

from core.errors import InputError
from core.notifications.mail import mail_is_set_up
from lending.cases.models import Case
from lending.intake.models import Contact
from lending.policy.models import PolicyVersion

# RFC 3834 and Exchange's own header, which tell other programs not to reply.
HEADERS = {"Auto-Submitted": "auto-generated", "X-Auto-Response-Suppress": "OOF, AutoReply"}


def can_mail(case: Case) -> bool:
    """A sample's contacts are nobody, and the sample login must not be a way to send mail."""
    return mail_is_set_up() and bool(settings.SITE_URL) and not case.customer.is_sample


def mail_contact(contact: Contact, template: str, **context: object) -> None:
    """The template's first line is the subject."""
    policy = PolicyVersion.objects.in_force().policy
    context |= {"case": contact.case, "role": contact.role, "lender": " ".join(policy.lender_name.split())}
    context["lender_contact"] = policy.lender_contact
    subject, _, body = render_to_string(f"intake/mail/{template}.txt", context).strip().partition("\n")
    try:
        EmailMessage(subject, f"{body.strip()}\n", to=[contact.email], headers=HEADERS).send()
    except OSError as error:
        raise InputError(
            f"The mail server did not take the email for {contact.case} ({type(error).__name__})."
        ) from error
