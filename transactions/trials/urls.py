from django.urls import path

from core.web.panels import register_panel
from transactions.trials import views

app_name = "trials"
urlpatterns = [
    path("evidence/trials/", views.trial_list, name="list"),
    path("evidence/trials/new/", views.new_trial, name="new"),
    path("evidence/trials/<int:pk>/", views.trial_detail, name="detail"),
    path("evidence/trials/settle/", views.settle, name="settle"),
    path("evidence/trials/home/", views.home_panel, name="home_panel"),
]


register_panel("home.side", "trials:home_panel", order=40)
