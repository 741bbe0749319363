"""The `casemanager` command line. Each command's module is imported only when it runs, to keep startup fast."""

import atexit
import gc
import os
from difflib import get_close_matches
from importlib import import_module
from typing import Any, NamedTuple

import click

from core.errors import InputError


class CommandSpec(NamedTuple):
    summary: str
    needs_django: bool = True


COMMANDS = {
    "serve": CommandSpec("Run the site, its workers and its scheduler."),
    "adduser": CommandSpec("Create a user with a role."),
    "resetlogin": CommandSpec("Give a user a new password, and remove their two-step login."),
    "token": CommandSpec("Print a new API token for a user."),
    "read": CommandSpec("Print the transactions in statement files.", needs_django=False),
    "classify": CommandSpec("Classify statement files with the live model, storing nothing."),
    "ingest": CommandSpec("Store, enrich and classify statement files."),
    "analyse": CommandSpec("Print the loan-case figures of one customer's statement files."),
    "evaluate": CommandSpec("Measure a classifier on labelled rows.", needs_django=False),
    "scorecard": CommandSpec("Fit and test a scorecard on loan outcomes.", needs_django=False),
    "rules": CommandSpec("Search a table for readable fraud rules.", needs_django=False),
    "pool": CommandSpec("Export a private summary of labels, or import another lender's."),
    "erase": CommandSpec("Remove every trace of a customer."),
    "verify": CommandSpec("Check the audit trail, and the checksums of uploads and models."),
    "backup": CommandSpec("Write the database, uploads and models to one file."),
    "restore": CommandSpec("Replace the database, uploads and models with a backup."),
    "setup": CommandSpec("Create or upgrade the database, and build a first model."),
    "samples": CommandSpec("Add the simulated customers."),
    "web": CommandSpec("Run the web server alone.", needs_django=False),
    "worker": CommandSpec("Run one worker alone."),
    "scheduler": CommandSpec("Run the scheduler alone."),
}
# The others may run long over large frames, and need their garbage collected promptly.
MOSTLY_START_UP = {"analyse", "classify", "read", "serve", "setup"}


class Program(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            return django_command
        if cmd_name in MOSTLY_START_UP:
            _collect_garbage_less_often()
        if COMMANDS[cmd_name].needs_django:
            import django

            django.setup()
        command: click.Command = import_module(f"casemanager.commands.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casemanager.settings")
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except UnicodeEncodeError:
            raise click.ClickException(
                "An argument is not UTF-8 text, or the output's encoding lacks a letter."
            ) from None
        except click.BadParameter as error:
            raise click.ClickException(error.format_message()) from None  # Bad input exits 1, where click gives 2.
        except Exception as error:
            from core.storage_errors import describe_storage_error, is_storage_error

            if isinstance(error, BrokenPipeError) or not is_storage_error(error):
                raise  # click ends quietly on a closed pipe.
            if isinstance(error, OSError) and error.strerror:
                place = f"{error.filename}: " if error.filename else ""
                raise click.ClickException(f"{place}{error.strerror}.") from None
            raise click.ClickException(describe_storage_error(error)) from None


def _collect_garbage_less_often() -> None:
    """Importing torch and Django makes a million lasting objects, which Python would search many times, and at exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def django_command(ctx: click.Context, /, arguments: tuple[str, ...]) -> None:
    import django
    from django.core.management import execute_from_command_line, get_commands

    django.setup()
    name, known = str(ctx.info_name), [*COMMANDS, *get_commands(), "help", "version"]
    if name not in known:
        guess = "".join(f" Did you mean {close}?" for close in get_close_matches(name, known, n=1))
        raise InputError(f"There is no command called {name}.{guess} `casemanager --help` lists them.")
    execute_from_command_line(["casemanager", name, *arguments])


@click.group(cls=Program, epilog="Django's own commands work too: `casemanager help` lists them.")
@click.version_option(package_name="casemanager")
def main() -> None:
    """Classify bank transactions with exact evidence, and decide loans from them."""
