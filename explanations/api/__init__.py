from django.urls import path
from rest_framework.routers import SimpleRouter

from explanations.api import classify, evidence, rows, stored

router = SimpleRouter()
router.register("transactions", rows.RowExplanationViewSet, basename="why")
router.register("evidence", evidence.EvidenceViewSet, basename="evidence")
router.register("explanations", stored.StoredExplanationViewSet, basename="explanation")
router.register("studies", stored.StudyViewSet)
router.register("systems", stored.SystemViewSet, basename="system")
urlpatterns = [path("classify/", classify.ClassifyView.as_view(), name="classify"), *router.urls]
