import os

import click

from casemanager.install import prepare_database
from casemanager.users.manage_users import add_user, random_password
from core.access.roles import Role


@click.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(Role.values, case_sensitive=False))
@click.option("--email", default="")
def command(name: str, role: str, email: str) -> None:
    """Create the user NAME, with the password in CASEMANAGER_PASSWORD, or else a temporary one that is printed once."""
    prepare_database()
    given = os.environ.get("CASEMANAGER_PASSWORD")
    password = given or random_password()
    add_user(name, role=Role(role), password=password, temporary=not given, email=email, by=None)
    click.echo(f"Added {name} as {role}.", err=True)
    if not given:
        click.echo(password)
