from allauth.mfa.adapter import DefaultMFAAdapter

from core.access import encryption
from core.errors import InputError

UNREADABLE = (
    "Your two-step login was set up under another secret key, so no code can be checked. "
    "Ask an admin to remove your authenticator."
)


class EncryptingAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    """allauth's own stores authenticators' secrets, and the seeds of recovery codes, in the clear."""

    def encrypt(self, text: str) -> str:
        return encryption.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        if (text := encryption.decrypt(encrypted_text)) is None:
            raise InputError(UNREADABLE)
        return text
