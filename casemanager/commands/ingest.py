import json
from datetime import timedelta
from pathlib import Path

import click
from django.utils import timezone

from casemanager.commands.files import (
    confirmed_option,
    date_order_option,
    describe_doubt,
    files_argument,
    keep_option,
    password_option,
)
from casemanager.commands.sources import InputFile, for_each_statement
from casemanager.install import prepare
from core.errors import InputError
from core.jobs.runner import MAX_JOINED
from transactions.formats.reading import ReadError
from transactions.formats.reading_effort import reading_effort
from transactions.imports import match_accounts, match_customers
from transactions.imports.conflicts import Keep
from transactions.imports.ingest import IngestResult, StartedIngest, finish_ingest, start_ingest
from transactions.imports.kept_files import keep_file, keep_lone_file
from transactions.imports.models import Pack
from transactions.imports.packs import start_pack
from transactions.imports.questions import QuestionsOpenError
from transactions.imports.uploads import QUICK_QUEUE_S

# Small files wait for others for this long, and workers leave them for longer, so that they are imported in order.
LONGEST_WAIT, DELAY = timedelta(seconds=15), timedelta(minutes=1)


@click.command()
@files_argument
@click.option("--customer", metavar="NAME", help="Whose files these are, unless they say so themselves.")
@click.option("--account", metavar="NAME", help="The account's name or number, for files that name none.")
@keep_option
@date_order_option
@confirmed_option
@password_option
def command(
    files: tuple[Path, ...],
    customer: str | None,
    account: str | None,
    keep: Keep | None,
    date_order: str | None,
    confirmed: bool,
    passwords: tuple[str, ...],
) -> None:
    """Store, enrich and classify each FILE, and print a JSON line for it. New customers and accounts are created."""
    if any(name is not None and not name.strip() for name in (customer, account)):
        raise InputError("--customer and --account cannot be blank.")
    if account and not customer:
        raise InputError("--account needs --customer.")
    prepare()
    packs: dict[Path, Pack] = {}
    waiting = WaitingFiles()

    def import_file(source: InputFile) -> None:
        owner = match_customers.customer_named(customer, by=None) if customer else None
        name = source.member.name if source.member else click.format_filename(source.path.name)
        if (outer := source.pack) and owner and outer.path not in packs:
            packs[outer.path], _ = start_pack(
                outer.file, click.format_filename(outer.path.name), customer=owner, by=None
            )
        pack = packs.get(outer.path) if outer else None
        owner = pack.customer if pack else owner
        place = match_accounts.account_named(owner, account) if owner and account else None
        answers = {"date_order": date_order, "confirmed": confirmed, "passwords": passwords, "delay": DELAY}
        try:
            source.check()
            if reading_effort(source.file).seconds > QUICK_QUEUE_S:
                waiting.finish()  # Workers may start a slow file at once, and it must not overtake the others.
            started = start_ingest(source.file, name, customer=owner, account=place, pack=pack, keep=keep, **answers)
            if started.can_wait:
                waiting.add(source.path, started)
            else:
                waiting.finish()
                _report(source.path, finish_ingest(started))
        except QuestionsOpenError as asked:
            raise InputError(_how_to_answer(asked)) from None
        except ReadError as error:
            if pack:
                keep_file(source.file, name, error, customer=pack.customer, pack=pack, by=None)
            else:
                keep_lone_file(source.file, name, error, customer=owner, by=None)
            raise

    for path, error in for_each_statement(files, passwords, import_file):
        waiting.finish()
        waiting.report_error(path, error)
    waiting.finish()
    if waiting.has_failed:
        raise SystemExit(1)


class WaitingFiles:
    """Small files that have been received, and are imported together, which costs far less than one by one."""

    def __init__(self) -> None:
        self.files: list[tuple[Path, StartedIngest]] = []
        self.has_failed = False

    def add(self, path: Path, started: StartedIngest) -> None:
        self.files.append((path, started))
        if len(self.files) > MAX_JOINED or timezone.now() - self.files[0][1].statement.uploaded_at > LONGEST_WAIT:
            self.finish()

    def finish(self) -> None:
        files, self.files = self.files, []
        for path, started in files:
            try:
                _report(path, finish_ingest(started))
            except InputError as error:
                reason = _how_to_answer(error) if isinstance(error, QuestionsOpenError) else error
                self.report_error(path, InputError(f"{path}: {reason}"))

    def report_error(self, path: Path, error: InputError) -> None:
        self.has_failed = True
        click.echo(f"Error: {error}", err=True)
        click.echo(json.dumps({"file": str(path), "error": str(error).removeprefix(f"{path}: ")}))


def _report(path: Path, done: IngestResult) -> None:
    for warning in done.statement.warnings:
        click.echo(f"{path}: {warning}", err=True)
    click.echo(json.dumps({"file": str(path), "added": done.added, "already_there": done.already_there}))


def _how_to_answer(asked: QuestionsOpenError) -> str:
    named = ", ".join(dict.fromkeys(filter(None, (summary.account for summary in asked.reading.accounts[:5]))))
    answers = {
        "customer": "The file does not name its customer, so say whose it is with --customer.",
        "other_account": f"The file is of {named}, not the chosen account. Leave out --account to go by the file.",
        "reading": describe_doubt(asked.reading),
    }
    return " ".join(answer for question, answer in answers.items() if question in asked.questions)
