"""Who may decide a case, and who may give a decision its second signature."""

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, Subquery

from core.access.roles import Can, users_who
from core.audit.models import Entry
from core.audit.trail import subject_key
from lending.cases.models import Appeal, Case, Decision
from lending.cases.models.cases import CaseQuerySet
from lending.policy.models import PolicyVersion


def appealed_deciders(case: Case) -> set[int]:
    """The ids of those who made or agreed to a decision that has been appealed. They take no further part."""
    signatures = case.appeals.values_list("decision__by", "decision__second_opinion__by")
    return {user for pair in signatures for user in pair if user}


def policy_authors(case: Case) -> set[int]:
    """The ids of those who have changed the policy since the case was opened."""
    return set(PolicyVersion.objects.filter(created_at__gte=case.created_at).values_list("created_by", flat=True))


def why_not_decide(case: Case, user: User) -> str:
    """Why `user` may not decide the case, or "" if they may."""
    if not may(user, Can.WORK_CASES, case):
        return "Only an analyst can decide this case."
    if user.pk in appealed_deciders(case):
        return "You signed a decision that has been appealed, so another analyst must decide the appeal."
    return ""


def why_not_send_back(decision: Decision, user: User) -> str:
    if not may(user, Can.SECOND, decision.case):
        return "Only an analyst or an admin can give a second opinion on this case."
    if user.pk in appealed_deciders(decision.case):
        return "You signed a decision that has been appealed, so another analyst or an admin must look at this one."
    return ""


def why_not_agree(decision: Decision, user: User) -> str:
    if user.pk == decision.by_id:
        return "A different analyst, or an admin, must agree to your decision."
    if user.pk in policy_authors(decision.case):
        return "You changed the policy while this case was open, so somebody else must agree."
    if gave_password(user, to=decision.by, case=decision.case):
        return f"You gave {decision.by} a password while this case was open, so somebody else must agree."
    return why_not_send_back(decision, user)


def gave_password(user: User, *, to: User, case: Case) -> bool:
    """Whoever has known a colleague's password since the case was opened could have acted as them."""
    issued = Entry.objects.filter(action__in=["user.add", "user.reset_password"], subject=subject_key(to))
    return issued.filter(user=user, at__gte=case.created_at).exists()


def analysts_of(case: Case) -> list[User]:
    """Everybody who works on cases such as this one, whether or not they may decide it."""
    return users_who_may(Can.WORK_CASES, case)


def eligible_deciders(case: Case) -> list[User]:
    return [user for user in analysts_of(case) if not why_not_decide(case, user)]


def eligible_seconders(decision: Decision) -> list[User]:
    return [user for user in users_who_may(Can.SECOND, decision.case) if not why_not_agree(decision, user)]


def cases_waiting_for(user: User) -> CaseQuerySet:
    """Open cases that are assigned to `user` or to nobody, plus the second opinions and appeals that they may take."""
    this = OuterRef("pk")
    last_decider = Subquery(Decision.objects.filter(case=this).order_by("-pk").values("by")[:1])
    changed_policy = Exists(PolicyVersion.objects.filter(created_by=user, created_at__gte=OuterRef("created_at")))
    cases = Case.objects.visible_to(user).open().exclude(status=Case.Status.WAITING).alias(last_decider=last_decider)
    signed = Q(decision__by=user) | Q(decision__second_opinion__by=user)
    cases = cases.exclude(Exists(Appeal.objects.filter(signed, case=this)))
    cases = cases.exclude(Q(last_decider=user.pk) | Q(changed_policy), status=Case.Status.AWAITING)
    return cases.filter(
        Q(status__in=[Case.Status.AWAITING, Case.Status.APPEALED]) | Q(assignee=user) | Q(assignee=None)
    )


def users_who_may(permission: Can, case: Case) -> list[User]:
    return [user for user in users_who(permission).prefetch_related("groups") if may(user, permission, case)]


def may(user: User, permission: Can, case: Case) -> bool:
    return user.has_perm(permission) and (case.customer.is_sample or user.has_perm(Can.VIEW_ALL))
