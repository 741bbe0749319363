import socket
import threading
import time

import click
from django.contrib.auth.models import User
from django.db import connection, transaction

from casemanager.install import prepare
from casemanager.operations.supervisor import children, supervise
from casemanager.samples import add_samples
from casemanager.users.accounts import add_user, random_password
from ml.errors import InputError
from transactions.access.roles import Role


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--samples", is_flag=True, help="Add simulated customers, unless they were added before.")
def command(host: str, port: int, samples: bool) -> None:
    """Set up the database and a first model, then run the site, its workers and its scheduler until stopped."""
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {address}: {error.strerror}. Choose another --port.") from None
    click.echo("Preparing the database and the model…", err=True)
    prepare()
    _add_first_users()
    if samples:
        add_samples()
    connection.close()
    threading.Thread(target=_announce, args=[host, port, f"http://{address}/"], daemon=True).start()
    supervise(children(address))


@transaction.atomic
def _add_first_users() -> None:
    if User.objects.exists():
        return
    click.echo("First passwords, shown only this once:")
    for role in Role:
        password = random_password()
        add_user(role.value, role=role, password=password, by=None)
        click.echo(f"  {role.value:<10}  {password}")


def _announce(host: str, port: int, url: str) -> None:
    while True:
        try:
            socket.create_connection((host, port)).close()
        except OSError:
            time.sleep(0.1)
        else:
            click.echo(f"casemanager is at {url} (Ctrl-C stops it)")
            return
