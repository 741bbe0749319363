from django.urls import path

from explanations.api import classify

urlpatterns = [path("classify/", classify.ClassifyView.as_view(), name="classify")]
