"""Receiving a pack. Each of its files becomes a statement or a kept file, and the zip or mail itself is not stored."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

from django.contrib.auth.models import User
from django.core.files import File
from django.db import transaction

from core.audit.trail import record
from core.errors import ConflictError, InputError
from transactions.formats.packs import PackMember, is_pack, open_pack
from transactions.formats.reading import ReadError
from transactions.imports import match_customers, uploads
from transactions.imports.kept_files import checksum, forget, keep_file, keep_lone_file
from transactions.imports.models import KeptFile, Pack
from transactions.imports.sort_files import sort_into_accounts
from transactions.ledger.events import check_statement_upload
from transactions.ledger.models import Account, Customer, Statement


def receive_upload(file: IO[bytes], filename: str, *, by: User | None, **details: Any) -> tuple[Pack | Statement, bool]:
    """Receive a pack or a statement. A customer's file that is refused is kept with the reason."""
    try:
        return (receive_pack if is_pack(file) else uploads.receive)(file, filename, by=by, **details)
    except ReadError as error:
        customer = account.customer if (account := details.get("account")) else details.get("customer")
        keep_lone_file(file, filename, error, customer=customer, by=by)
        raise


def receive_pack(
    file: IO[bytes],
    filename: str,
    *,
    by: User | None,
    customer: Customer | None,
    account: Account | None = None,
    passwords: Sequence[str] = (),
    **options: Any,
) -> tuple[Pack, bool]:
    """Start the import of each file in a zip or a mail. Returns the pack, and whether it is new.

    Sending a pack again adds only what it lacks, such as a file that a new password opens.
    `options` are those of `uploads.receive`.
    """
    members = open_pack(file, passwords)
    pack, is_new = start_pack(file, filename, customer=account.customer if account else customer, by=by)
    accounts = dict.fromkeys(range(len(members)), account) if account else {}
    _fill(pack, members, is_new=is_new, by=by, passwords=passwords, accounts=accounts, **options)
    return pack, is_new


def receive_files(
    members: Sequence[PackMember],
    title: str,
    *,
    by: User | None,
    customer: Customer,
    passwords: Sequence[str] = (),
    **options: Any,
) -> Pack:
    """Receive what `open_files` gave as one pack, and sort the files that name no account."""
    pack, is_new = start_pack(io.BytesIO(digest_of(members)), title, customer=customer, by=by)
    accounts = sort_into_accounts(members, customer, guess=options.get("default_account", False), passwords=passwords)
    _fill(pack, members, is_new=is_new, by=by, passwords=passwords, accounts=accounts, **options)
    return pack


def digest_of(members: Sequence[PackMember]) -> bytes:
    """It is the same for the same files, whatever their names and order."""
    return hashlib.sha256(b"".join(sorted(hashlib.sha256(member.data).digest() for member in members))).digest()


def _fill(
    pack: Pack,
    members: Sequence[PackMember],
    *,
    is_new: bool,
    by: User | None,
    passwords: Sequence[str],
    accounts: Mapping[int, Account | None],
    **options: Any,
) -> None:
    settled = set(pack.kept_files.exclude(kind=KeptFile.Kind.LOCKED).values_list("filename", flat=True))
    # Files that have been given an account go first, since they may lend it the number by which the others find it.
    for place, member in sorted(enumerate(members), key=lambda one: accounts.get(one[0]) is None):
        if member.name[-255:] not in settled:
            account = accounts.get(place)
            # A file that could be of several accounts waits for a person, whoever sent it.
            own = options | {"default_account": False} if place in accounts and account is None else options
            _receive_member(pack, member, by=by, account=account, passwords=passwords, **own)
    if passwords and not is_new:
        with suppress(InputError):  # A locked zip inside it has been opened above, and is no longer waited for.
            unlock_files(pack, *passwords, by=by)


@transaction.atomic
def start_pack(file: IO[bytes], filename: str, *, customer: Customer | None, by: User | None) -> tuple[Pack, bool]:
    if customer is None:
        raise InputError("Choose the customer that this zip or mail belongs to. Add them first if they are new.")
    match_customers.refuse_sample(customer)
    if customer.pk is None:
        customer = match_customers.stored_or_same(customer, by=by)
        match_customers.save_if_new(customer, by=by)
    match_customers.lock_destination(customer, None)
    check_statement_upload.send(Statement, statement=Statement(customer=customer))
    details = {"filename": filename[-255:], "uploaded_by": by}
    pack, is_new = Pack.objects.get_or_create(customer=customer, sha256=checksum(File(file)), defaults=details)
    if is_new:
        record("pack.upload", pack, by=by, customer=customer.pk)
        forget(customer.kept_files.filter(pack=None, sha256=pack.sha256))  # It was refused for want of its password.
    return pack, is_new


def unlock_files(pack: Pack, *passwords: str, by: User | None) -> int:
    """Import those of the pack's locked files that one of `passwords` opens, and return their number."""
    locked = pack.kept_files.filter(kind=KeptFile.Kind.LOCKED)
    if not (before := locked.count()):
        raise ConflictError("No file in this pack is locked. Somebody may have given the password already.")
    for kept in locked.all():
        with suppress(FileNotFoundError), kept.file.open("rb") as file:  # Somebody else may have just opened it.
            _receive_member(pack, PackMember(kept.filename, file.read()), by=by, passwords=passwords)
    if not (opened := before - locked.count()):
        raise InputError("That password opens none of the locked files.")
    return opened


def _receive_member(pack: Pack, member: PackMember, *, by: User | None, **details: Any) -> None:
    file, error = io.BytesIO(member.data), member.error
    try:
        if error is None and is_pack(file):  # A locked zip, now that there is a password to try.
            for inner in open_pack(file, details["passwords"]):
                _receive_member(pack, inner._replace(name=f"{member.name}/{inner.name}"), by=by, **details)
        elif error is None:
            uploads.receive(file, member.name, by=by, customer=pack.customer, pack=pack, **details)
    except ReadError as refusal:
        error = refusal
    if error:
        keep_file(file, member.name, error, customer=pack.customer, pack=pack, by=by)
    else:
        forget(
            pack.kept_files.filter(kind=KeptFile.Kind.LOCKED, filename=member.name[-255:], sha256=checksum(File(file)))
        )
