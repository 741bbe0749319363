from django.urls import path

from casemanager.users import views

app_name = "users"
urlpatterns = [
    path("users/", views.user_list, name="list"),
    path("users/new/", views.user_new, name="new"),
    path("users/<int:pk>/", views.user_detail, name="detail"),
    path("users/<int:pk>/reset-password/", views.user_reset_password, name="reset_password"),
    path("users/<int:pk>/revoke-token/", views.user_revoke_token, name="revoke_token"),
    path("users/<int:pk>/end-access/", views.user_end_access, name="end_access"),
    path("users/<int:pk>/remove-two-step/", views.user_remove_two_step, name="remove_two_step"),
    path("users/two-step/", views.require_two_step, name="require_two_step"),
    path("accounts/tokens/", views.my_tokens, name="tokens"),
]
