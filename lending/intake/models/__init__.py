from lending.intake.models.applications import ApplicationReceipt, Contact
from lending.intake.models.links import AccessCode, ApplicantLink, ApplicantUpload, Question
from lending.intake.models.mail import Attachment, Mail, Mailbox

__all__ = [
    "AccessCode",
    "ApplicantLink",
    "ApplicantUpload",
    "ApplicationReceipt",
    "Attachment",
    "Contact",
    "Mail",
    "Mailbox",
    "Question",
]
