"""A real SMTP server, Debian's Dovecot and its token server, each on a free port of the loopback address."""

import email
import email.policy
import grp
import json
import os
import pwd
import secrets
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

import trustme
from aiosmtpd.controller import Controller
from imapclient import IMAPClient

from tests.servers import free_port

DOVECOT = shutil.which("dovecot", path=f"{os.defpath}:/usr/sbin:{os.environ['PATH']}")
USER, PASSWORD = "loans@lender.example", "p@ss/word"
CLIENT = {
    "grant_type": "client_credentials",
    "client_id": "casemanager-app",
    "client_secret": "Xy8Q~s3cret+&=.value",
    "scope": "https://outlook.office365.com/.default",
}
OAUTH_SETTINGS = """
introspection_mode = post
introspection_url = https://127.0.0.1:{port}/introspect
tls_ca_cert_file = {folder}/authority.pem
username_attribute = username
active_attribute = active
active_value = true
"""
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
auth_mechanisms = plain xoauth2
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {folder}/oauth
}}
passdb {{
  driver = static
  mechanisms = plain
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


class TokenHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        status, answer = self.server.introspect(form) if self.path == "/introspect" else self.server.issue(form)
        body = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", self.server.url)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class TokenServer(ThreadingHTTPServer):
    """It issues tokens to `CLIENT` over TLS, unless it is given another `answer`, and tells Dovecot which are valid."""

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), TokenHandler)
        certificate.configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self.server_port}/token"
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.valid, self.asked, self.lasts_s, self.answer = [], 0, 3599, None

    def issue(self, form):
        self.asked += 1
        if self.answer:
            return self.answer
        if form != CLIENT:
            return 401, {"error": "invalid_client", "error_description": f"AADSTS7000215: Invalid client in {form}."}
        self.valid.append(secrets.token_urlsafe(1200))
        return 200, {"token_type": "Bearer", "expires_in": self.lasts_s, "access_token": self.valid[-1]}

    def introspect(self, form):
        return 200, {"active": form["token"] in self.valid, "username": USER}


class Dovecot:
    def __init__(self, folder):
        self.port, self.authority = free_port(), folder / "authority.pem"
        self.url = f"imaps://loans%40lender.example:p%40ss%2Fword@127.0.0.1:{self.port}/INBOX"

    @contextmanager
    def client(self):
        context = ssl.create_default_context(cafile=self.authority)
        with IMAPClient("127.0.0.1", self.port, ssl_context=context, timeout=30) as client:
            client.login(USER, PASSWORD)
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
        server.authority.chmod(0o644)  # Dovecot reads it as its own user, to check the token server.
        (certificate := authority.issue_cert("127.0.0.1")).private_key_and_cert_chain_pem.write_to_path(
            folder / "server.pem"
        )
        server.tokens = TokenServer(certificate)
        (folder / "oauth").write_text(OAUTH_SETTINGS.format(folder=folder, port=server.tokens.server_port))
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
            server.tokens.shutdown()
            server.tokens.server_close()


def _wait_for(port, process):
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError("Dovecot did not start.")
