"""Email to users."""

from django.conf import global_settings, settings
from django.core.mail import send_mail

from core.errors import InputError


def mail_is_set_up() -> bool:
    return bool(settings.DEFAULT_FROM_EMAIL != global_settings.DEFAULT_FROM_EMAIL)


def send_link(addresses: list[str], *, subject: str, text: str, url: str) -> None:
    """Email `text`, with a link to the page whose path is `url`."""
    try:
        send_mail(f"casemanager: {subject}", f"{text}\n\n{settings.SITE_URL}{url}\n", None, addresses)
    except OSError as error:
        raise InputError(f"The mail server did not take the email “{subject}”: {error}") from error
