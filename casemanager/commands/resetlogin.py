import click

from casemanager.install import prepare_database
from casemanager.users import manage_users


@click.command()
@click.argument("name")
def command(name: str) -> None:
    """Print a temporary password for the user NAME, and remove their two-step login. Their logins and tokens end."""
    prepare_database()
    user = manage_users.user_named(name)
    manage_users.remove_two_step(user, by=None)
    click.echo(manage_users.reset_password(user, by=None))
