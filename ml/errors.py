"""The one kind of error that is the user's to fix."""


class InputError(Exception):
    """Something that a user supplied cannot be used. The message names the cause, and is safe to show to them."""
