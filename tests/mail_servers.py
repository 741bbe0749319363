"""A real SMTP server and Debian's Dovecot, each on a free port of the loopback address."""

import email
import email.policy
import grp
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import contextmanager
from email.message import EmailMessage
from pathlib import Path

import trustme
from aiosmtpd.controller import Controller
from imapclient import IMAPClient

from tests.servers import free_port

DOVECOT = shutil.which("dovecot", path=f"{os.defpath}:/usr/sbin:{os.environ['PATH']}")
PASSWORD = "p@ss/word"
DOVECOT_SETTINGS = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_failure_delay = 0
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
mail_location = maildir:{folder}/mail
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = 0
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


def mail(subject="A new deal", *, sender="Quay Finance <deals@quay.example>", text="Please see attached.", files=()):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, "loans@lender.example", subject
    message["Date"] = "Mon, 04 Jan 2027 09:00:00 +1100"
    message.set_content(text)
    for name, data in dict(files).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message


class Outbox(list):
    """The mails that the SMTP server has taken."""

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@contextmanager
def smtp_server():
    outbox = Outbox()
    outbox.port = free_port()
    server = Controller(outbox, hostname="127.0.0.1", port=outbox.port, ready_timeout=30)
    server.start()
    try:
        yield outbox
    finally:
        server.stop()


class Dovecot:
    def __init__(self, folder):
        self.port, self.authority = free_port(), folder / "authority.pem"
        self.url = f"imaps://loans%40lender.example:p%40ss%2Fword@127.0.0.1:{self.port}/INBOX"

    @contextmanager
    def client(self):
        context = ssl.create_default_context(cafile=self.authority)
        with IMAPClient("127.0.0.1", self.port, ssl_context=context, timeout=30) as client:
            client.login("loans@lender.example", PASSWORD)
            yield client

    def deliver(self, *messages, folder="INBOX", at=None):
        with self.client() as client:
            for message in messages:
                client.append(folder, bytes(message), msg_time=at)


@contextmanager
def dovecot():
    """It will not read mail as root."""
    account = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
    with tempfile.TemporaryDirectory(prefix="imap-", dir="/tmp") as name:
        server = Dovecot(folder := Path(name))
        folder.chmod(0o755)
        (folder / "mail").mkdir()
        os.chown(folder / "mail", account.pw_uid, account.pw_gid)
        (authority := trustme.CA()).cert_pem.write_to_path(server.authority)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        names = {"user": account.pw_name, "group": grp.getgrgid(account.pw_gid).gr_name}
        (folder / "conf").write_text(
            DOVECOT_SETTINGS.format(folder=folder, port=server.port, password=PASSWORD, **names)
        )
        process = subprocess.Popen([DOVECOT, "-F", "-c", folder / "conf"])
        try:
            _wait_for(server.port, process)
            yield server
        finally:
            process.terminate()
            process.wait()


def _wait_for(port, process):
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError("Dovecot did not start.")
