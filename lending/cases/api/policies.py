"""Versions of the lending policy."""

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.money import to_text
from core.web.api import VisibleViewSet, validated
from lending.cases import serializers as case_serializers
from lending.cases.api.schema import OBJECT, create_schema, created
from lending.cases.policy_drafts import try_draft
from lending.cases.policy_forms import changed_policy
from lending.policy.models import PolicyVersion
from lending.policy.versions import locked_policy, set_policy


class PolicyViewSet(VisibleViewSet[PolicyVersion]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
    queryset = PolicyVersion.objects.all()
    serializer_class = case_serializers.PolicyVersionSerializer

    @action(detail=False, url_path="in-force")
    def in_force(self, request: Request) -> Response:
        return Response(case_serializers.PolicyVersionSerializer(PolicyVersion.objects.in_force()).data)

    @create_schema(case_serializers.PolicyChangeSerializer, case_serializers.PolicyVersionSerializer)
    def create(self, request: Request) -> Response:
        change = validated(case_serializers.PolicyChangeSerializer, request)
        with locked_policy() as in_force:
            version = set_policy(changed_policy(in_force.policy, change), reason=change["reason"], by=api_user(request))
        return created(case_serializers.PolicyVersionSerializer, version)

    @extend_schema(request=case_serializers.PolicyDraftSerializer, responses=OBJECT)
    @action(detail=False, methods=["post"], url_path="try", url_name="try")
    def try_it(self, request: Request) -> Response:
        """What a draft would do to past and open cases. It stores nothing."""
        change = validated(case_serializers.PolicyDraftSerializer, request)
        result = try_draft(changed_policy(PolicyVersion.objects.in_force().policy, change))
        totals = {"before": result.before, "after": result.after}
        return Response(
            vars(result)
            | {side: one._asdict() | {"lent": to_text(one.lent)} for side, one in totals.items()}
            | {"changed": [one._asdict() for one in result.changed], "gaps": [one._asdict() for one in result.gaps]}
        )
