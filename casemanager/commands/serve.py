import os
import socket
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPConnection, HTTPException

import click
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from filelock import FileLock, Timeout

from casemanager.commands.web import bracketed, check_port_free, host_option, port_option
from casemanager.demo.jobs import reserve_sample_jobs, sample_jobs
from casemanager.demo.tasks import queue_samples
from casemanager.demo.users import SECOND_ANALYST, add_second_analyst
from casemanager.install import prepare, prepare_database
from casemanager.operations.starting import starting_lock
from casemanager.operations.supervisor import Child, supervise
from casemanager.users.manage_users import add_user, random_password
from core.access.roles import Role
from core.errors import InputError
from transactions.ledger.populations import samples_exist

LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # noqa: S104


@click.command()
@host_option
@port_option
@click.option("--samples", is_flag=True, help="Add simulated customers, unless they were added before.")
def command(host: str, port: int, samples: bool) -> None:
    """Set up the database and a first model, then run the site, its workers and its scheduler until stopped."""
    check_port_free(host, port)
    try:
        only_one = FileLock(settings.DATA_DIR / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"casemanager is already serving {settings.DATA_DIR}. Stop that one first.") from None
    with only_one, (starting := starting_lock()):
        click.echo("Preparing the database…", err=True)
        prepare_database()
        _add_first_users()
        if samples:
            queue_samples()
            _add_second_analyst()
        connection.close()
        _allow_host(host)

        def finish_install() -> list[Child]:
            prepare()
            has_samples_to_add = reserve_sample_jobs().exists()
            connection.close()
            starting.release()
            return [Child("samples")] if has_samples_to_add else []

        announce = partial(_announce_if_up, LOOPBACK_OF.get(host, host), port)
        supervise(host=host, port=port, announce_if_up=announce, finish_install=finish_install)


@transaction.atomic
def _add_first_users() -> None:
    if User.objects.exists():
        return
    click.echo("First passwords, shown only this once, and changed at the first login:")
    for role in (Role.BOOKKEEPER, Role.ANALYST, Role.ADMIN, Role.AUDITOR):
        password = random_password()
        add_user(role.value, role=role, password=password, temporary=True, by=None)
        click.echo(f"  {role.value:<10}  {password}")


def _add_second_analyst() -> None:
    if (samples_exist() or sample_jobs().exists()) and (password := add_second_analyst()):
        click.echo("A second analyst, who can see and act on the samples alone:")
        click.echo(f"  {SECOND_ANALYST}  {password}")


def _allow_host(host: str) -> None:
    """Add the listening address and this machine's name to the web server's allowed hosts."""
    if bracketed(host) in settings.ALLOWED_HOSTS:
        return
    names = ",".join(dict.fromkeys([*settings.ALLOWED_HOSTS, bracketed(host), socket.gethostname()]))
    os.environ["CASEMANAGER_HOSTS"] = names
    click.echo(f"It answers to {names}. List any other names or IP addresses in CASEMANAGER_HOSTS.", err=True)
    if not settings.USES_TLS:
        click.echo("Traffic is not encrypted. Put a TLS proxy in front of it, and set CASEMANAGER_URL.", err=True)


def _announce_if_up(host: str, port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, timeout=1)) as web:
        web.request("GET", "/healthz")
        web.getresponse().read()
        click.echo(f"casemanager is at {settings.SITE_URL or f'http://{bracketed(host)}:{port}'}/ (Ctrl-C stops it)")
        return True
    return False
