"""The data folder, the settings and the secrets of an install."""

import os
import subprocess
import sys
import tempfile

import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret

from casemanager import data_folder
from casemanager.operations.backups.restore import unreadable_secrets
from casemanager.operations.database_settings import database_settings
from core import environment
from core.access.encryption import decrypt
from core.errors import InputError


def test_a_shared_folder_is_refused_rather_than_made_private(tmp_path, monkeypatch):
    monkeypatch.setenv("CASEMANAGER_DATA_DIR", str(tmp_path))
    (tmp_path / "somebody-elses").touch()
    tmp_path.chmod(0o1777)
    with pytest.raises(InputError, match="a folder of its own"):
        data_folder.open_data_folder()
    tmp_path.chmod(0o755)
    data_folder.stored_secret_key(data_folder.open_data_folder())
    assert [path.stat().st_mode & 0o777 for path in (tmp_path, tmp_path / "secret-key")] == [0o700, 0o600]


def test_only_an_ended_processs_temporary_files_are_cleared(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", None)
    (left := tmp_path / "temporary" / "casemanager-killed").mkdir(parents=True)
    (left / "upload").touch()
    data_folder.keep_temporary_files_in(tmp_path)
    with tempfile.NamedTemporaryFile() as in_use:
        data_folder.clear_temporary_files(tmp_path)
        assert [str(path) for path in tmp_path.glob("temporary/*/*")] == [in_use.name]


def test_settings_are_taken_as_written_or_refused_by_name(tmp_path, monkeypatch):
    for name, value in {"SECRET_KEY": "$HOME", "DATE_ORDER": "MDY", "CURRENCY": "dollars", "PROXIES": "one"}.items():
        monkeypatch.setenv(f"CASEMANAGER_{name}", value)
    assert (environment.env_var("CASEMANAGER_SECRET_KEY"), environment.default_date_order()) == ("$HOME", "mdy")
    with pytest.raises(InputError, match="CASEMANAGER_CURRENCY"):
        environment.default_currency()
    with pytest.raises(InputError, match="CASEMANAGER_PROXIES"):
        environment.env_var("CASEMANAGER_PROXIES", 1, environment.POSITIVE_INT)
    for url in ("mysql://host/name", "host/name", "postgres://user:pass/word@host/name"):
        with pytest.raises(InputError, match="DATABASE_URL"):
            database_settings(url, tmp_path)


def test_code_in_the_working_directory_is_not_put_on_the_path(tmp_path):
    code = "import os, sys, core.jobs.celery; sys.exit(os.getcwd() in sys.path)"
    subprocess.run([sys.executable, "-P", "-c", code], cwd=tmp_path, env=os.environ, check=True)


def test_an_authenticator_is_stored_encrypted_and_accepts_nothing_under_another_key(analyst, settings):
    totp = TOTP.activate(analyst, secret := generate_totp_secret())
    stored = totp.instance.data["secret"]
    assert (secret in stored, decrypt(stored), unreadable_secrets()) == (False, secret, [])

    old, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    assert unreadable_secrets() == ["authenticators"]
    with pytest.raises(InputError, match="another secret key"):
        totp.validate_code("123456")
    settings.SECRET_KEY_FALLBACKS = [old]
    assert decrypt(stored) == secret
