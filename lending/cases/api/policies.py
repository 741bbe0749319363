"""Versions of the lending policy."""

from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.errors import InputError
from core.web.api import VisibleViewSet, validated
from lending.cases import forms
from lending.cases import serializers as case_serializers
from lending.cases.api.schema import create_schema, created
from lending.policy.models import PolicyVersion
from lending.policy.versions import set_policy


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
        current = forms.PolicyForm.values_of(PolicyVersion.objects.in_force().policy)
        if unknown := sorted(change["settings"].keys() - current.keys()):
            raise InputError(f"The policy has no setting named {unknown[0]}.")
        typed = {name: str(value) for name, value in change["settings"].items()}
        form = forms.PolicyForm(current | typed | {"reason": change["reason"]})
        return created(
            case_serializers.PolicyVersionSerializer,
            set_policy(form.policy(), reason=change["reason"], by=api_user(request)),
        )
