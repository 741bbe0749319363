from django.urls import path

from casemanager.governance import views

app_name = "governance"
urlpatterns = [path("governance/versions/<int:pk>/promotion/", views.promotion_panel, name="promotion_panel")]
