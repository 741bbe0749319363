"""The page behind an applicant's or broker's link. It needs no login, and uses no session.

Its address is its secret, so a page on another site can post to it only by knowing that, and it needs no CSRF token.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe
from rest_framework.throttling import SimpleRateThrottle

from core.access.guards import public
from core.errors import InputError
from core.web.errors import status_of
from core.web.forms import cleaned
from lending.cases.models import Case
from lending.intake import access_codes, forms, replies, send_links
from lending.intake.links import find_link
from lending.intake.models import ApplicantLink, Question
from lending.intake.needs import missing_statements
from lending.intake.questions import choices_of
from lending.policy.models import PolicyVersion

COOKIE = "applicant_access"
READS, WRITES = "90/minute", "20/minute"
# What the page says after each act, by the `done` in its address.
DONE = {
    "files": "Thank you. Your files have arrived.",
    "answer": "Thank you. We have your answer.",
    "code": "We have emailed a code to the applicant.",
    "finished": "Thank you. We will be in touch.",
}

LinkView = Callable[..., HttpResponse]


class LinkThrottle(SimpleRateThrottle):
    """Each web process counts for itself, as for the API."""

    cache = caches["process"]

    def __init__(self, link: ApplicantLink, rate: str) -> None:
        self.rate, self.link = rate, link
        super().__init__()

    def get_cache_key(self, request: object, view: object) -> str:
        return f"link:{self.link.token_hash}:{self.rate}"


def link_view(view: LinkView) -> LinkView:
    """Give `view` the link in place of its token, before any of the request's body is read."""

    @public
    @csrf_exempt
    @sensitive_post_parameters()
    @wraps(view)
    def with_link(request: HttpRequest, token: str, **arguments: Any) -> HttpResponse:
        if (link := find_link(token)) is None:
            response = _refusal(request, "This link no longer works. Check its address, or ask us for a new one.", 404)
        elif not LinkThrottle(link, WRITES if request.method == "POST" else READS).allow_request(request, view):  # type: ignore[arg-type]
            response = _refusal(request, "This link has been used very often just now. Please wait a minute.", 429)
            response["Retry-After"] = "60"
        else:
            try:
                response = view(request, link, **arguments)
            except InputError as error:
                if "HX-Request" in request.headers:  # The page stays as it is, with all that was typed.
                    raise
                response = _page(request, link, error=str(error), failed=arguments.get("pk"))
                response.status_code = status_of(error)
        response["X-Robots-Tag"] = "noindex, nofollow"
        return response

    with_link.max_upload_bytes = replies.MAX_REQUEST_BYTES  # type: ignore[attr-defined]
    return with_link


@require_safe
@link_view
def page(request: HttpRequest, link: ApplicantLink) -> HttpResponse:
    if link.opened_at is None:
        ApplicantLink.objects.filter(pk=link.pk).update(opened_at=timezone.now())
    return _page(request, link, done=DONE.get(request.GET.get("done", "")))


@require_POST
@link_view
def send_files(request: HttpRequest, link: ApplicantLink) -> HttpResponse:
    cleaned(form := forms.LockedFilesForm(request.POST))
    if (uploads := request.FILES.getlist("files")) or not form.passwords():
        replies.send_files(link, uploads, form.passwords())
    else:
        replies.unlock_sent_files(link, *form.passwords())
    return _back(request, "files")


@require_POST
@link_view
def send_code(request: HttpRequest, link: ApplicantLink) -> HttpResponse:
    if _private_questions(link.case).filter(status=Question.Status.OPEN).exists():
        send_links.send_code(link.case)
        return _back(request, "code")
    return _back(request)


@require_POST
@link_view
def enter_code(request: HttpRequest, link: ApplicantLink) -> HttpResponse:
    response = _back(request)
    if not _has_access(request, link):
        code = access_codes.use_code(link.case, cleaned(forms.AccessCodeForm(request.POST))["code"])
        options: dict[str, Any] = {"httponly": True, "samesite": "Lax", "secure": settings.USES_TLS}
        response.set_signed_cookie(COOKIE, str(code.pk), path=_path(request), **options)
    return response


@require_POST
@link_view
def answer(request: HttpRequest, link: ApplicantLink, pk: int) -> HttpResponse:
    if (question := _visible_questions(request, link).filter(pk=pk).first()) is None:
        raise InputError("That question is not open to you now. You may need a new code.")
    given = cleaned(forms.ApplicantAnswerForm(request.POST))
    replies.answer_question(link, question, **given, proof=request.FILES.getlist("proof"))
    return _back(request, "answer")


@require_POST
@link_view
def finish(request: HttpRequest, link: ApplicantLink) -> HttpResponse:
    replies.finish(link, cleaned(forms.ApplicantAnswerForm(request.POST))["answer"])
    return _back(request, "finished")


def _refusal(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if "HX-Request" in request.headers:
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    return render(request, "intake/apply/closed.html", _lender() | {"message": message}, status=status)


def _page(request: HttpRequest, link: ApplicantLink, **context: object) -> HttpResponse:
    case, files = link.case, replies.sent_files(link)
    is_reading = any(file.state == "reading" for file in files)
    visible = _visible_questions(request, link)
    unanswered = case.questions.filter(status=Question.Status.OPEN)
    context |= {
        "token": _token(request),
        "business": case.customer.name,
        "expires_at": link.expires_at,
        "is_waiting": case.status == Case.Status.WAITING,
        "needs": [] if is_reading else missing_statements(case),
        "is_checking": case.customer.statements.stopped().exists(),
        "files": files,
        "is_reading": is_reading,
        "has_faulty_files": any(file.state in ("locked", "unreadable") for file in files),
        "is_locked": any(file.state == "locked" for file in files),
        "questions": [(one, choices_of(one)) for one in visible.filter(status=Question.Status.OPEN)],
        "answered": visible.exclude(answered_at=None).exclude(key__in=unanswered.values("key")),
        "behind_code": unanswered.exclude(pk__in=visible).count(),
        "can_mail_code": send_links.code_recipient(case) is not None,
    }
    return render(request, "intake/apply/page.html", _lender() | context)


def _private_questions(case: Case) -> QuerySet[Question]:
    return case.questions.exclude(kind=Question.Kind.DOCUMENT)


def _visible_questions(request: HttpRequest, link: ApplicantLink) -> QuerySet[Question]:
    asked = link.case.questions.all()
    return asked if _has_access(request, link) else asked.filter(kind=Question.Kind.DOCUMENT)


def _has_access(request: HttpRequest, link: ApplicantLink) -> bool:
    return access_codes.gives_access(link.case, request.get_signed_cookie(COOKIE, default="") or "")


def _lender() -> dict[str, object]:
    policy = PolicyVersion.objects.in_force().policy
    return {"lender": policy.lender_name, "lender_contact": policy.lender_contact}


def _token(request: HttpRequest) -> str:
    return str(request.resolver_match.kwargs["token"]) if request.resolver_match else ""


def _path(request: HttpRequest) -> str:
    return reverse("intake:apply", args=[_token(request)])


def _back(request: HttpRequest, done: str = "") -> HttpResponse:
    return redirect(f"{_path(request)}?done={done}" if done else _path(request))
