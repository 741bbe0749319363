import click

from casemanager.install import prepare_database
from casemanager.users import accounts


@click.command()
@click.argument("name")
def command(name: str) -> None:
    """Print a temporary password for the user NAME, and remove their two-step login. Their logins and tokens end."""
    prepare_database()
    user = accounts.user_named(name)
    accounts.remove_two_step(user, by=None)
    click.echo(accounts.reset_password(user, by=None))
