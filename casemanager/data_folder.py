"""The private folder that holds an install's database, files, secret key and temporary files."""

import fcntl
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

from core.environment import env_var
from core.errors import InputError


def open_data_folder() -> Path:
    """Create the data folder if needed, make it private, and set a umask that keeps every new file private."""
    os.umask(0o077)
    folder = Path(env_var("CASEMANAGER_DATA_DIR") or user_data_path("casemanager")).expanduser().resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        found = folder.stat()
        if found.st_uid == os.getuid() and found.st_mode & 0o077:
            if found.st_mode & stat.S_ISVTX and any(folder.iterdir()):  # Making /tmp private would break the machine.
                raise InputError(f"CASEMANAGER_DATA_DIR must be a folder of its own, and {folder} is shared.")
            folder.chmod(found.st_mode & 0o700)
    except OSError as error:
        cause = "It is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"The data folder {folder} cannot be used: {cause}. See CASEMANAGER_DATA_DIR.") from None
    return folder


def stored_secret_key(folder: Path) -> str:
    """The install's own random key, made on first use."""
    path = folder / "secret-key"
    with _lock_folder(folder):
        if not path.exists() or not path.stat().st_size:
            with path.open("w") as file:
                print(secrets.token_urlsafe(64), file=file, flush=True)
                os.fsync(file)
        return path.read_text().strip()


def keep_temporary_files_in(folder: Path) -> None:
    """Give this process its own temporary folder inside `folder`, locked for as long as the process lives.

    Temporary files hold uploads and exports. The lock lets other processes delete those that a killed one leaves.
    """
    with suppress(OSError):  # A full or read-only disk must not stop what only reads.
        clear_temporary_files(folder)
        with _lock_folder(folder):
            (folder / "temporary").mkdir(exist_ok=True)
            own = tempfile.mkdtemp(dir=folder / "temporary", prefix="casemanager-")
            fcntl.flock(os.open(own, os.O_RDONLY), fcntl.LOCK_EX)
        tempfile.tempdir = own


def clear_temporary_files(folder: Path) -> None:
    """Delete the temporary folders of processes that have ended."""
    with _lock_folder(folder):
        for place in folder.glob("temporary/casemanager-*/"):
            with suppress(OSError), _lock_folder(place, wait=False):
                shutil.rmtree(place)


@contextmanager
def _lock_folder(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Take an exclusive lock on the folder itself, which works even when the disk is full."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
