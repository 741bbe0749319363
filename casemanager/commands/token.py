import click
from django.contrib.auth.models import User

from casemanager.install import prepare_database
from casemanager.users.tokens import create_token
from ml.errors import InputError


@click.command()
@click.argument("name")
def command(name: str) -> None:
    """Print a new API token for the user NAME. It lasts 90 days."""
    prepare_database()
    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        raise InputError(f"There is no user called {name}.")
    click.echo(create_token(user, by=None))
