from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """A POST that is being answered, or has been."""

    digest = models.CharField(primary_key=True, max_length=64, help_text="Of the sender, the address and the values.")
    sender = models.CharField(max_length=64, db_index=True, help_text="A digest of the user and their page's key.")
    response = models.BinaryField(null=True, help_text="Encrypted. It is null until the view has answered.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.digest
