from django.urls import path

from casemanager.users import views

app_name = "users"
urlpatterns = [
    path("users/", views.user_list, name="list"),
    path("users/new/", views.user_new, name="new"),
    path("users/<int:pk>/", views.user_detail, name="detail"),
    path("users/<int:pk>/reset-password/", views.user_reset_password, name="reset_password"),
    path("accounts/tokens/", views.my_tokens, name="tokens"),
]
