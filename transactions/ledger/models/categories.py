from typing import Self

from django.contrib.auth.models import User
from django.db import models


class CategoryQuerySet(models.QuerySet["Category"]):
    def visible_to(self, user: User) -> Self:
        return self

    def active(self) -> Self:
        return self.filter(is_retired=False)

    def for_amount(self, amount: int) -> Self:
        """The categories that a row of this amount may be given."""
        direction = Category.Direction.OUT if amount < 0 else Category.Direction.IN
        return self.active().filter(direction__in=[direction, Category.Direction.EITHER])


class Category(models.Model):
    class Direction(models.TextChoices):
        IN = "in", "Money in"
        OUT = "out", "Money out"
        EITHER = "either"

    class Role(models.TextChoices):
        REVENUE = "revenue"
        FUNDING = "funding"
        NEUTRAL = "neutral"
        OPERATING = "operating"
        TAX = "tax"
        DEBT_SERVICE = "debt_service", "Debt service"
        DRAWINGS = "drawings"
        ASSET_PURCHASE = "asset_purchase", "Assets bought"
        ASSET_SALE = "asset_sale", "Assets sold"

    code = models.SlugField(max_length=40, primary_key=True)
    name = models.CharField(max_length=80, unique=True)
    direction = models.CharField(max_length=6, choices=Direction)
    role = models.CharField("cash-flow role", max_length=20, choices=Role)
    description = models.CharField(max_length=300, blank=True)
    is_retired = models.BooleanField(default=False)
    merged_into = models.ForeignKey("self", null=True, blank=True, on_delete=models.PROTECT, related_name="+")

    objects = CategoryQuerySet.as_manager()

    class Meta:
        ordering = ["direction", "name"]
        verbose_name_plural = "categories"

    def __str__(self) -> str:
        return self.name
