from rest_framework.routers import SimpleRouter

from transactions.review.api import actions, rows

router = SimpleRouter()
router.register("transactions", rows.RowViewSet, basename="transaction")
router.register("actions", actions.ActionViewSet)
router.register("notes", actions.NoteViewSet)
urlpatterns = router.urls
