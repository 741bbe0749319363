"""One-time codes. A link may be in a broker's hands, but its questions quote the applicant's own payments."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.crypto import salted_hmac

from core.errors import InputError
from lending.cases.models import Case
from lending.cases.timeline import lock_case, log_event
from lending.intake.models import AccessCode
from lending.intake.models.links import OPEN_TO_APPLICANT

DIGITS = 8
MAX_TRIES = 5
CODE_LASTS = timedelta(hours=1)
ACCESS_LASTS = timedelta(hours=4)


def issue_code(code: AccessCode) -> str:
    """The code's digits, which are known only to the caller."""
    digits = f"{secrets.randbelow(10**DIGITS):0{DIGITS}}"
    AccessCode.objects.filter(pk=code.pk).update(code_hash=_hash(code.case, digits))
    return f"{digits[:4]} {digits[4:]}"


@transaction.atomic
def code_to_read_out(case: Case, *, by: User) -> str:
    lock_case(case, expecting=OPEN_TO_APPLICANT)
    code = case.access_codes.create()
    log_event(case, "code", "Made a code to read to the applicant", by=by, code=code.pk)
    return issue_code(code)


def use_code(case: Case, typed: str) -> AccessCode:
    """A wrong try counts against each of the case's unused codes."""
    digits = "".join(filter(str.isdecimal, typed))
    with transaction.atomic():
        lock_case(case, expecting=OPEN_TO_APPLICANT)
        unused = case.access_codes.filter(used_at=None, tries__lt=MAX_TRIES, created_at__gt=timezone.now() - CODE_LASTS)
        if code := unused.filter(code_hash=_hash(case, digits)).first():
            unused.filter(pk=code.pk).update(used_at=timezone.now())
            return code
        has_tries_left = unused.update(tries=F("tries") + 1) and unused.exists()
    raise InputError("That code is not right." if has_tries_left else "That code does not work. Ask for a new one.")


def gives_access(case: Case, code_id: str) -> bool:
    """Whether the code that a browser's signed cookie names was used lately, and has not been withdrawn."""
    return bool(code_id) and case.access_codes.filter(pk=code_id, used_at__gt=timezone.now() - ACCESS_LASTS).exists()


def _hash(case: Case, digits: str) -> str:
    """Keyed, since there are few enough codes to try them all against a stolen database."""
    return salted_hmac("applicant's code", f"{case.pk}:{digits}", algorithm="sha256").hexdigest()
