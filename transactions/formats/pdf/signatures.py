"""Checking that a PDF is as it was when it was signed. This runs in the capped process.

Who signed it is not checked, since that needs the bank's certificate. Nothing is fetched from the network.
"""

import io

from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.diff_analysis import DiffResult, ModificationLevel
from pyhanko.sign.validation import EmbeddedPdfSignature, SignatureCoverageLevel
from pyhanko.sign.validation.generic_cms import validate_sig_integrity

from transactions.formats.pdf.capped_process import allow_more_time

BROKEN = "its digital signature is broken"
CHANGED = "it was changed after it was signed"
UNCHECKED = "its digital signature is damaged, or of a kind that cannot be checked"


def signature_faults(data: bytes, password: str) -> list[str]:
    allow_more_time(1)
    try:
        reader = PdfFileReader(io.BytesIO(data), strict=False)
        if reader.encrypted:
            reader.decrypt(password)
        return list(dict.fromkeys(filter(None, map(_fault, reader.embedded_regular_signatures))))
    except Exception:  # A damaged file can fail anywhere in the library, with any error.
        return [UNCHECKED]


def _fault(signature: EmbeddedPdfSignature) -> str | None:
    checks = validate_sig_integrity(signature.signer_info, signature.signer_cert, "data", signature.compute_digest())
    coverage = signature.evaluate_signature_coverage()
    if not all(checks) or coverage < SignatureCoverageLevel.ENTIRE_REVISION:
        return BROKEN
    if coverage == SignatureCoverageLevel.ENTIRE_FILE:
        return None
    # Another signature or a time stamp may be added later.
    signature.compute_integrity_info()  # type: ignore[no-untyped-call]
    changes = signature.diff_result
    return None if isinstance(changes, DiffResult) and changes.modification_level < ModificationLevel.OTHER else CHANGED
