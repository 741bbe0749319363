from rest_framework.routers import SimpleRouter

from transactions.review.api import actions, auto_accept, categories, queue, rows, rules, team

router = SimpleRouter()
router.register("transactions", rows.RowViewSet, basename="transaction")
router.register("review/groups", queue.GroupViewSet, basename="group")
router.register("review/bulk", queue.BulkViewSet, basename="bulk")
router.register("review/progress", team.ProgressViewSet, basename="progress")
router.register("review/disagreements", team.DisagreementViewSet, basename="disagreement")
router.register("review/views", team.SavedViewViewSet)
router.register("review/auto-accept", auto_accept.AcceptPolicyViewSet, basename="auto-accept")
router.register("review/spot-checks", auto_accept.SpotCheckViewSet)
router.register("actions", actions.ActionViewSet)
router.register("notes", actions.NoteViewSet)
router.register("rules", rules.RuleViewSet)
router.register("categories", categories.CategoryViewSet)
urlpatterns = router.urls
