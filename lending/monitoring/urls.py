from django.urls import path

from core.web.panels import register_panel
from lending.monitoring import views

app_name = "monitoring"

urlpatterns = [
    path("monitoring/", views.review_list, name="reviews"),
    path("monitoring/borrowers/", views.loan_list, name="loans"),
    path("monitoring/rules/", views.policy, name="policy"),
    path("monitoring/panel/", views.home_panel, name="home_panel"),
    path("monitoring/reviews/<int:pk>/", views.review_detail, name="review"),
    path("monitoring/reviews/<int:pk>/close/", views.close, name="close"),
    path("cases/<int:pk>/monitoring/", views.case_monitoring, name="case"),
]

register_panel("home.main", "monitoring:home_panel", order=24)
