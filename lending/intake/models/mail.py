import uuid

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.access.querysets import ViewAllQuerySet
from lending.cases.models import Case
from lending.intake.models.links import ApplicantLink


class Mailbox(models.Model):
    """How far a watched mailbox has been read."""

    address = models.CharField(max_length=64, unique=True, help_text="A digest of its server, user and folder.")
    uid_validity = models.BigIntegerField(default=0)
    last_uid = models.BigIntegerField(default=0)
    checked_at = models.DateTimeField(null=True)
    problem = models.CharField(max_length=300, blank=True, help_text="Why the last check failed.")

    def __str__(self) -> str:
        return f"Mailbox {self.pk}"


class Mail(models.Model):
    """A mail from the watched mailbox. Everything in it is its sender's word, the sender included."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        ACCEPTED = "accepted"
        DISMISSED = "dismissed"

    digest = models.CharField(max_length=64, unique=True)
    sender = models.CharField(max_length=254, blank=True)
    sender_name = models.CharField(max_length=200, blank=True)
    subject = models.CharField(max_length=300, blank=True)
    text = models.TextField(blank=True)
    holder = models.CharField(max_length=200, blank=True, help_text="Whose its first statement says it is.")
    quoted_link = models.ForeignKey(ApplicantLink, null=True, on_delete=models.SET_NULL, related_name="+")
    suggested_case = models.ForeignKey(
        Case, null=True, on_delete=models.SET_NULL, related_name="+", help_text="On arrival, for the list."
    )
    failed_checks = models.BooleanField(default=False, help_text="The mail server doubted its sender.")
    is_automatic = models.BooleanField(default=False, help_text="A bounce or an automatic reply.")
    problem = models.TextField(blank=True, help_text="Why its text and files are not here.")
    received_at = models.DateTimeField(default=timezone.now)

    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING, db_index=True)
    case = models.ForeignKey(Case, null=True, on_delete=models.CASCADE, related_name="mails")
    settled_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    settled_at = models.DateTimeField(null=True)

    objects = ViewAllQuerySet.as_manager()

    def __str__(self) -> str:
        return self.subject or "No subject"

    def get_absolute_url(self) -> str:
        return reverse("intake:mail", args=[self.pk])


def attachment_path(attachment: "Attachment", filename: str) -> str:
    return f"statements/{uuid.uuid4().hex}"


class Attachment(models.Model):
    """A mail's file, until the mail is accepted and the file becomes its customer's."""

    mail = models.ForeignKey(Mail, on_delete=models.CASCADE, related_name="attachments")
    file = models.FileField(upload_to=attachment_path)
    filename = models.CharField(max_length=255)
    size = models.BigIntegerField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.filename
