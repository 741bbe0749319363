"""Errors that are the user's to fix. This module does not import Django."""


class InputError(Exception):
    """Something that a user supplied cannot be used. The message names the cause, and is safe to show to them."""


class FinalError(InputError):
    """A job's input was unusable and has been deleted, so running the job again cannot help."""


class ConflictError(InputError):
    """Somebody else changed the same thing first."""
