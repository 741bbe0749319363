from rest_framework import serializers
from rest_framework.routers import SimpleRouter

from core.access.guards import Requires
from core.access.roles import Can
from core.web.api import VisibleViewSet
from transactions.trials.models import Trial


class TrialSerializer(serializers.ModelSerializer[Trial]):
    class Meta:
        model = Trial
        exclude = ["seed"]


class TrialViewSet(VisibleViewSet[Trial]):
    requires = Requires(read=Can.VIEW_ALL)
    queryset = Trial.objects.all()
    serializer_class = TrialSerializer


router = SimpleRouter()
router.register("trials", TrialViewSet)
urlpatterns = router.urls
