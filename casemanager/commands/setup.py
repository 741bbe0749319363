import click

from casemanager.install import prepare


@click.command()
def command() -> None:
    """Create or upgrade the database, and build a first model if there is none. It is harmless to run again."""
    prepare()
    click.echo("The database and the model are ready.", err=True)
