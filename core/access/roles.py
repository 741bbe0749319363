"""What each role may do. A role is a Django group, and this table gives the group its permissions."""

from enum import StrEnum

from django.contrib.auth.backends import BaseBackend
from django.contrib.auth.models import AnonymousUser, Group, User
from django.db import models


class Role(models.TextChoices):
    BOOKKEEPER = "bookkeeper"
    ANALYST = "analyst"
    ADMIN = "admin"
    AUDITOR = "auditor"
    SAMPLE_ANALYST = "sample_analyst", "Sample analyst"


class Can(StrEnum):
    """In a template, `Can.REVIEW` is `perms.can.review`."""

    USE = "can.use"  # See the customers that one created or was assigned, and manage one's own login.
    VIEW_ALL = "can.view_all"  # Every customer, and alerts, evidence, models and governance.
    VIEW_SAMPLES = "can.view_samples"  # The sample customers, and no others.
    VIEW_CASES = "can.view_cases"  # The cases of the customers that one may see.
    VIEW_ADMIN = "can.view_admin"  # Users, the audit trail and the install's settings.
    CHANGE = "can.change"  # Actions open to every role except auditor, such as retrying a job.
    REVIEW = "can.review"  # Upload, label, annotate, and make rules for one customer.
    SUPERVISE = "can.supervise"  # Make rules for all customers, and settle disagreements.
    ASSIGN = "can.assign"
    DECIDE = "can.decide"  # Open cases, record their outcomes, and run checks and alerts.
    WORK_CASES = "can.work_cases"  # Correct, adjust and decide a case or its appeal.
    SECOND = "can.second"  # Agree to a decision that waits for a second person, or send it back.
    TRAIN = "can.train"  # Freeze datasets, train candidates, and run analyses of models.
    PROMOTE = "can.promote"
    ADMINISTER = "can.administer"  # Users, categories, policy and registers.
    ERASE = "can.erase"


_ANALYST_AND_ADMIN = {Can.USE, Can.CHANGE, Can.VIEW_ALL, Can.VIEW_CASES, Can.SECOND, Can.ASSIGN, Can.TRAIN}
ROLE_PERMISSIONS: dict[str, set[Can]] = {
    Role.BOOKKEEPER: {Can.USE, Can.CHANGE, Can.REVIEW},
    Role.ANALYST: {*_ANALYST_AND_ADMIN, Can.REVIEW, Can.SUPERVISE, Can.DECIDE, Can.WORK_CASES},
    Role.ADMIN: {*_ANALYST_AND_ADMIN, Can.VIEW_ADMIN, Can.PROMOTE, Can.ADMINISTER, Can.ERASE},
    Role.AUDITOR: {Can.USE, Can.VIEW_ALL, Can.VIEW_CASES, Can.VIEW_ADMIN},
    Role.SAMPLE_ANALYST: {Can.USE, Can.CHANGE, Can.VIEW_SAMPLES, Can.VIEW_CASES, Can.WORK_CASES, Can.SECOND},
}


class RoleBackend(BaseBackend):
    def get_group_permissions(self, user_obj: User | AnonymousUser, obj: models.Model | None = None) -> set[str]:
        if not user_obj.is_active:
            return set()
        models.prefetch_related_objects([user_obj], "groups")
        return {permission for group in user_obj.groups.all() for permission in ROLE_PERMISSIONS.get(group.name, ())}


def set_role(user: User, role: Role) -> None:
    user.groups.set([Group.objects.get_or_create(name=role)[0]])


def role_of(user: User) -> Role | None:
    return next((Role(group.name) for group in user.groups.all() if group.name in ROLE_PERMISSIONS), None)


def users_who(permission: Can) -> models.QuerySet[User]:
    """The active users whose role has `permission`."""
    roles = [role for role, permissions in ROLE_PERMISSIONS.items() if permission in permissions]
    return User.objects.filter(is_active=True, groups__name__in=roles).distinct().order_by("username")
