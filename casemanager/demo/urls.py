from django.urls import path

from casemanager.demo import views

urlpatterns = [path("samples/remove/", views.remove_samples, name="remove_samples")]
