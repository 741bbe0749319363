from django.urls import path

from transactions.learning import views

app_name = "learning"
urlpatterns = [path("models/<int:pk>/", views.version_detail, name="version")]
