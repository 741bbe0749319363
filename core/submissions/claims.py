"""Telling a repeated POST from a new one, and keeping the first one's response for its repeats."""

import base64
import hashlib
import json
import time
import zlib
from dataclasses import dataclass
from typing import Self

from cryptography.fernet import Fernet
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.crypto import salted_hmac

from core.errors import ConflictError
from core.submissions.models import Submission

TOKEN_FIELD = "csrfmiddlewaretoken"  # noqa: S105
MAX_WAIT_S, POLL_S = 30, 0.05
# What `forget_responses` and `Claim.fail` leave in place of a response, with what a repeat is told.
FORGOTTEN, FAILED = b"", b"failed"
REFUSALS = {
    FORGOTTEN: "This has already been done.",
    FAILED: "This was sent before, and failed part of the way. Reload the page to see whether it was done.",
}


@dataclass(frozen=True)
class Claim:
    """One request's right to act. `secret` is derived from the request and never stored."""

    sender: str
    secret: bytes

    @classmethod
    def of(cls, request: HttpRequest) -> Self | None:
        """None if the request has no key, as when a program sends it."""
        # Django masks the CSRF token afresh for each page, so it identifies the page. A shorter one is not masked.
        token = request.POST.get(TOKEN_FIELD, "")
        key = request.headers.get("Idempotency-Key") or (token if len(token) == CSRF_TOKEN_LENGTH else None)
        if not key:
            return None
        values = [(name, values) for name, values in request.POST.lists() if name != TOKEN_FIELD]
        sender = [request.user.pk, key]
        return cls(_hash(sender).hex(), _hash([sender, request.get_full_path(), values, _file_digests(request)]))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.secret).hexdigest()

    def acquire(self) -> HttpResponse | None:
        """Return None if this request may act. For a repeat, wait for the first request, and return its response."""
        deadline = time.monotonic() + MAX_WAIT_S
        while time.monotonic() < deadline:
            first = Submission.objects.filter(pk=self.digest).first()
            if first is None and self._insert():
                return None
            if first and first.response is not None:
                return self._stored_response(bytes(first.response))
            time.sleep(POLL_S)
        raise ConflictError("This was sent before, and has not finished. Reload the page to see whether it was done.")

    def complete(self, response: HttpResponse) -> None:
        """Store the response. It may hold a new password, so only the same request can decrypt it."""
        head = json.dumps([response.status_code, dict(response.headers)]).encode()
        encrypted = self._cipher().encrypt(zlib.compress(head + b"\n" + response.content))
        Submission.objects.filter(pk=self.digest).update(response=encrypted)

    def fail(self) -> None:
        """Refuse repeats of a request that broke after it had begun to write, since it may have acted."""
        Submission.objects.filter(pk=self.digest).update(response=FAILED)

    def release(self) -> None:
        """Let the same request be tried again."""
        Submission.objects.filter(pk=self.digest).delete()

    def _insert(self) -> bool:
        try:
            with transaction.atomic():
                Submission.objects.create(digest=self.digest, sender=self.sender)
                # Only a page's latest POST can be repeated: choosing Rent, then Wages, then Rent again is three acts.
                Submission.objects.filter(sender=self.sender, response__isnull=False).delete()
        except IntegrityError:
            return False
        return True

    def _stored_response(self, encrypted: bytes) -> HttpResponse:
        if encrypted in REFUSALS:
            raise ConflictError(REFUSALS[encrypted])
        head, _, content = zlib.decompress(self._cipher().decrypt(encrypted)).partition(b"\n")
        status, headers = json.loads(head)
        return HttpResponse(content, status=status, headers=headers)

    def _cipher(self) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(self.secret))


def forget_responses() -> None:
    """Drop the stored responses, which may name a customer. Their requests still cannot act again."""
    Submission.objects.filter(response__isnull=False).exclude(response=FAILED).update(response=FORGOTTEN)


def _hash(value: object) -> bytes:
    return salted_hmac("submissions", json.dumps(value), algorithm="sha256").digest()


def _file_digests(request: HttpRequest) -> list[tuple[str, str | None, str]]:
    digests = []
    for field, files in request.FILES.lists():
        for file in files:
            digest = hashlib.sha256()
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
            digests.append((field, file.name, digest.hexdigest()))
    return digests
