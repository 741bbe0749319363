"""Fetching new mail from the watched IMAP mailbox, which is only ever read."""

import hashlib
import ssl
from collections.abc import Callable
from datetime import timedelta
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError, LoginError

from core.access.roles import Can, users_who
from core.notifications.inbox import notify
from lending.intake.incoming_mail import store_mail
from lending.intake.mailbox_tokens import TokenError, access_token, forget_token
from lending.intake.models import Mailbox
from transactions.formats import limits

TIMEOUT_S = 30
# A mailbox that is new to us may hold years of mail.
FIRST_LOOKS_BACK = timedelta(days=14)
MAILS_AT_A_TIME = 200
NO_ACCESS = (
    "The mail server refused the access token. Check the mailbox's name, that IMAP is on for it, "
    "and that the application has been given access to it."
)
# Exchange may accept a token that gives no access to the mailbox, and then answer every command with this.
NOT_CONNECTED = "authenticated but not connected"


def watched_mailbox() -> Mailbox | None:
    """It is unsaved until it has been checked."""
    if not settings.IMAP_URL:
        return None
    url = urlsplit(settings.IMAP_URL)
    address = hashlib.sha256(repr((url.hostname, url.port, url.username, url.path)).encode()).hexdigest()
    return Mailbox.objects.filter(address=address).first() or Mailbox(address=address)


def check_mailbox(progress: Callable[[float], object]) -> None:
    """A failure is noted on the mailbox, and admins are told of it once. The next check goes on from the same mail."""
    if (known := watched_mailbox()) is None:
        return
    mailbox, _ = Mailbox.objects.get_or_create(address=known.address)
    try:
        _fetch_new(mailbox, progress)
        problem = ""
    except TokenError as error:
        problem = str(error)
    except LoginError:
        problem = NO_ACCESS if settings.IMAP_TOKEN_URL else "The mail server refused the user name or password."
    except UnicodeError:
        problem = "IMAP takes only ASCII in a user name or password."
    except ssl.SSLCertVerificationError as error:
        problem = f"The mail server's certificate cannot be trusted: {error.verify_message}."
    except (IMAPClientError, OSError) as error:
        problem = f"The mailbox could not be read: {error}"
        if NOT_CONNECTED in problem and settings.IMAP_TOKEN_URL:
            problem = NO_ACCESS
    if problem:
        forget_token()
    with transaction.atomic():
        if problem and not mailbox.problem:
            text = "The applications mailbox cannot be read."
            notify(users_who(Can.ADMINISTER), text, reverse("intake:inbox"), about=None, mail=text)
        mailbox.problem, mailbox.checked_at = problem[:300], timezone.now()
        mailbox.save(update_fields=["problem", "checked_at"])


def _fetch_new(mailbox: Mailbox, progress: Callable[[float], object]) -> None:
    url = urlsplit(settings.IMAP_URL)
    token = access_token() if settings.IMAP_TOKEN_URL else None
    with IMAPClient(url.hostname, url.port, ssl_context=ssl.create_default_context(), timeout=TIMEOUT_S) as server:
        if token:
            server.oauth2_login(unquote(url.username), token)
        else:
            server.login(unquote(url.username), unquote(url.password))
        folder = server.select_folder(unquote(url.path).strip("/") or "INBOX", readonly=True)
        if mailbox.uid_validity != folder[b"UIDVALIDITY"]:  # The server has numbered its mail afresh.
            recent = server.search(["SINCE", timezone.localdate() - FIRST_LOOKS_BACK])
            mailbox.uid_validity = folder[b"UIDVALIDITY"]
            mailbox.last_uid = min(recent) - 1 if recent else max(server.search("ALL"), default=0)
            mailbox.save(update_fields=["uid_validity", "last_uid"])
        # The range holds the last mail even when that comes before its start.
        new = sorted(uid for uid in server.search(["UID", f"{mailbox.last_uid + 1}:*"]) if uid > mailbox.last_uid)
        for done, uid in enumerate(new := new[:MAILS_AT_A_TIME]):
            progress(done / len(new))
            _fetch_one(server, uid)
            mailbox.last_uid = uid
            mailbox.save(update_fields=["last_uid"])


def _fetch_one(server: IMAPClient, uid: int) -> None:
    """One that somebody has deleted meanwhile gives nothing."""
    size = server.fetch([uid], ["RFC822.SIZE"]).get(uid, {}).get(b"RFC822.SIZE", 0)
    part = "" if size <= limits.DOCUMENT_BYTES else "HEADER"
    if data := server.fetch([uid], [f"BODY.PEEK[{part}]"]).get(uid, {}).get(f"BODY[{part}]".encode()):
        store_mail(data, size=size)
