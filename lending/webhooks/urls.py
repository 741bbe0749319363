from django.urls import path

from lending.webhooks import views

app_name = "webhooks"
urlpatterns = [
    path("webhooks/", views.webhook_list, name="list"),
    path("webhooks/new/", views.add, name="add"),
    path("webhooks/<int:pk>/", views.detail, name="detail"),
    path("webhooks/<int:pk>/edit/", views.edit, name="edit"),
    path("webhooks/<int:pk>/secret/", views.replace_secret, name="replace_secret"),
    path("webhooks/<int:pk>/remove/", views.remove, name="remove"),
    path("webhooks/<int:pk>/test/", views.send_test, name="test"),
    path("webhooks/<int:pk>/resend/", views.resend_undelivered, name="resend"),
    path("webhooks/deliveries/<int:pk>/", views.delivery, name="delivery"),
]
