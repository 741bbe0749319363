from django.urls import path

from core.web.panels import register_panel
from lending.offers import views

app_name = "offers"

urlpatterns = [
    path("offers/", views.offer_list, name="list"),
    path("offers/panel/", views.home_panel, name="home_panel"),
    path("offers/template/", views.template, name="template"),
    path("offers/<int:pk>/", views.letter, name="letter"),
    path("offers/<int:pk>/download/", views.download, name="download"),
    path("offers/<int:pk>/accept/", views.accept, name="accept"),
    path("offers/<int:pk>/lapse/", views.lapse, name="lapse"),
    path("offers/<int:pk>/settle/", views.settle, name="settle"),
    path("offers/conditions/<int:pk>/", views.mark_condition, name="mark_condition"),
    path("offers/conditions/<int:pk>/reopen/", views.reopen_condition, name="reopen_condition"),
    path("cases/<int:pk>/offers/", views.case_offer, name="case"),
    path("cases/<int:pk>/offers/new/", views.issue, name="issue"),
    path("cases/decisions/<int:pk>/take-back/", views.take_back, name="take_back"),
]

register_panel("home.main", "offers:home_panel", order=22)
