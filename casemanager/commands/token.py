import click

from casemanager.install import prepare_database
from casemanager.users.manage_users import user_named
from casemanager.users.tokens import create_token


@click.command()
@click.argument("name")
def command(name: str) -> None:
    """Print a new API token for the user NAME. It lasts 90 days."""
    prepare_database()
    click.echo(create_token(user_named(name), by=None))
