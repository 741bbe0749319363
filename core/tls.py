"""Telling a certificate that failed verification from other failures to connect."""

import ssl


def is_distrust(error: BaseException | None) -> bool:
    """httpx wraps the `ssl` module's error in its own."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
