from rest_framework.routers import SimpleRouter

from lending.cases.api import cases, changes, decisions, policies

router = SimpleRouter()
router.register("cases", cases.CaseViewSet)
router.register("decisions", decisions.DecisionViewSet)
router.register("erased-cases", changes.ErasedCaseViewSet)
router.register("policies", policies.PolicyViewSet)
urlpatterns = router.urls
