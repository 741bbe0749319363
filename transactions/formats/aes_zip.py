"""Reading an entry of a zip that is encrypted with WinZip's AES, as 7-Zip's are. Python's `zipfile` cannot."""

import hashlib
import hmac
import struct
import zipfile
import zlib

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

METHOD = 99
_EXTRA_FIELD = b"\x01\x99\x07\x00"  # Its id and its length.
_LOCAL_HEADER_BYTES = 30
_CHECK_BYTES, _CODE_BYTES = 2, 10


def read_entry(archive: bytes, entry: zipfile.ZipInfo, password: bytes) -> bytes | None:
    """The entry's content, or None if the password is wrong. Raises `BadZipFile` or `zlib.error` if it is damaged."""
    try:
        strength, method = struct.unpack_from("<4xBH", entry.extra.partition(_EXTRA_FIELD)[2])
        start = entry.header_offset + _LOCAL_HEADER_BYTES
        start += sum(struct.unpack_from("<HH", archive, start - 4))
        size = {1: 16, 2: 24, 3: 32}[strength]
    except (struct.error, KeyError):
        raise zipfile.BadZipFile from None
    body = archive[start : start + entry.compress_size]
    salt, check = body[: size // 2], body[size // 2 : size // 2 + _CHECK_BYTES]
    encrypted, code = body[size // 2 + _CHECK_BYTES : -_CODE_BYTES], body[-_CODE_BYTES:]
    keys = hashlib.pbkdf2_hmac("sha1", password, salt, 1000, 2 * size + _CHECK_BYTES)
    if keys[-_CHECK_BYTES:] != check:
        return None
    is_whole = hmac.compare_digest(hmac.digest(keys[size : 2 * size], encrypted, "sha1")[:_CODE_BYTES], code)
    if not is_whole or method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    plain = _decrypt(encrypted, keys[:size])
    # With no size, a lying entry would be inflated whole.
    data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(plain, entry.file_size + 1) if method else plain
    if len(data) != entry.file_size:
        raise zipfile.BadZipFile
    return data


def _decrypt(encrypted: bytes, key: bytes) -> bytes:
    """Counter mode. Its counter is little-endian, which the library's is not, so the key stream is made here."""
    counters = np.zeros((-(-len(encrypted) // 16), 2), "<u8")
    counters[:, 0] = np.arange(1, len(counters) + 1)
    stream = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(counters.tobytes())  # noqa: S305
    return np.bitwise_xor(np.frombuffer(encrypted, np.uint8), np.frombuffer(stream, np.uint8, len(encrypted))).tobytes()
