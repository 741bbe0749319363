from django.urls import path

from casemanager.privacy import views
from core.web.panels import register_panel

app_name = "privacy"
urlpatterns = [
    path("audit/", views.audit, name="audit"),
    path("audit/verify/", views.verify, name="verify"),
    path("retention/", views.retention, name="retention"),
    path("retention/edit/", views.edit_retention, name="edit_retention"),
    path("retention/due/", views.erase_due, name="erase_due"),
    path("retention/erasures/<int:pk>/", views.erasure, name="erasure"),
    path("customers/<int:pk>/privacy/", views.customer_panel, name="customer_panel"),
    path("customers/<int:pk>/export/", views.export, name="export"),
    path("customers/<int:pk>/erase/", views.erase, name="erase"),
]


register_panel("customer.side", "privacy:customer_panel", order=20)
