from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from casemanager.users import manage_users, two_step
from casemanager.users.filters import UserFilter
from core.access.guards import Requires, api_user
from core.access.roles import Can, Role, role_of
from core.web.api import refuse_unknown_fields, validated


class RoleField(serializers.ChoiceField):
    def get_attribute(self, instance: User) -> Role | None:
        return role_of(instance)


class UserSerializer(serializers.ModelSerializer[User]):
    role = RoleField(Role.choices)
    has_two_step = serializers.BooleanField(read_only=True)

    class Meta:
        model = User
        read_only_fields = ["username", "last_login"]
        fields = ["id", "email", "role", "is_active", "has_two_step", *read_only_fields]


class NewUserSerializer(serializers.Serializer[Any]):
    username = serializers.CharField(max_length=150)
    email = serializers.EmailField(default="")
    role = serializers.ChoiceField(Role.choices)


class TwoStepRuleSerializer(serializers.Serializer[Any]):
    roles = serializers.ListField(child=serializers.ChoiceField(Role.choices), max_length=len(Role))


PASSWORD = inline_serializer("Password", {"id": serializers.IntegerField(), "password": serializers.CharField()})


class UserViewSet(mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet[User]):
    requires = Requires(read=Can.VIEW_ADMIN, write=Can.ADMINISTER)
    queryset = manage_users.listed_users()
    lookup_value_regex = r"\d{1,18}"
    serializer_class = UserSerializer
    filterset_class = UserFilter

    @extend_schema(request=NewUserSerializer, responses={201: PASSWORD})
    def create(self, request: Request) -> Response:
        password = manage_users.random_password()
        user = manage_users.add_user(
            **validated(NewUserSerializer, request), password=password, temporary=True, by=api_user(request)
        )
        return Response({"id": user.pk, "password": password}, status=201)

    def perform_update(self, serializer: serializers.BaseSerializer[Any]) -> None:
        refuse_unknown_fields(serializer)
        user: Any = serializer.instance
        current = {"role": role_of(user), "email": user.email, "is_active": user.is_active}
        manage_users.change_user(user, **current | serializer.validated_data, by=api_user(self.request))

    @extend_schema(request=None, responses=PASSWORD)
    @action(detail=True, methods=["post"], url_path="reset-password")
    def reset_password(self, request: Request, pk: str) -> Response:
        user = self.get_object()
        return Response({"id": user.pk, "password": manage_users.reset_password(user, by=api_user(request))})

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"], url_path="end-access")
    def end_access(self, request: Request, pk: str) -> Response:
        """End the user's logins and API tokens."""
        manage_users.end_access(self.get_object(), by=api_user(request))
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"], url_path="remove-two-step")
    def remove_two_step(self, request: Request, pk: str) -> Response:
        manage_users.remove_two_step(self.get_object(), by=api_user(request))
        return Response(status=204)

    @extend_schema(request=TwoStepRuleSerializer, responses=TwoStepRuleSerializer)
    @action(detail=False, methods=["get", "put"], url_path="two-step")
    def two_step_rule(self, request: Request) -> Response:
        """The roles that must log in with an authenticator app."""
        if request.method == "PUT":
            two_step.set_required_roles(validated(TwoStepRuleSerializer, request)["roles"], by=api_user(request))
        return Response({"roles": two_step.required_roles()})


router = SimpleRouter()
router.register("users", UserViewSet)
urlpatterns = router.urls
