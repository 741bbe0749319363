"""Flash messages that keep themselves up to date."""

from django.contrib import messages
from django.http import HttpRequest


def add_live_message(request: HttpRequest, text: str, url: str) -> None:
    """Show `text` on the next page, however far it is scrolled, and then replace it with the panel at `url`."""
    messages.success(request, text, extra_tags=url)
