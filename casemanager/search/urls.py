from django.urls import path

from casemanager.search import views

urlpatterns = [path("search/", views.search, name="search")]
