from django.urls import path

from lending.reports import views

app_name = "reports"
urlpatterns = [
    path("reports/", views.report_page, name="first"),
    path("reports/cases/", views.case_list, name="cases"),
    path("reports/<slug:name>/<slug:by>/", views.report_page, name="report"),
]
