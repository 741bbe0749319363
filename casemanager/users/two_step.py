"""Who must log in with an authenticator app."""

from collections.abc import Iterable

from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef

from casemanager.users.models import TwoStepRole
from core.audit.trail import record

HAS_TWO_STEP = Exists(Authenticator.objects.filter(user=OuterRef("pk"), type=Authenticator.Type.TOTP))


def required_roles() -> list[str]:
    return sorted(TwoStepRole.objects.values_list("role", flat=True))


@transaction.atomic
def set_required_roles(roles: Iterable[str], *, by: User | None) -> None:
    TwoStepRole.objects.all().delete()
    TwoStepRole.objects.bulk_create((TwoStepRole(role=role) for role in set(roles)), ignore_conflicts=True)
    record("two_step.require", by=by, roles=required_roles())


def must_set_up(user: User) -> bool:
    return User.objects.filter(~HAS_TWO_STEP, pk=user.pk, groups__name__in=TwoStepRole.objects.values("role")).exists()
