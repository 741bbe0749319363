import os
import shutil
import socket
import tempfile
from importlib import import_module
from typing import Any

import click
from gunicorn.app.base import BaseApplication

from core.errors import InputError

host_option = click.option("--host", default="127.0.0.1", show_default=True)
port_option = click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))


def bracketed(host: str) -> str:
    """An IPv6 address as a URL writes it."""
    return f"[{host}]" if ":" in host else host


def check_port_free(host: str, port: int) -> None:
    """Fail early if the port is unavailable. gunicorn would retry five times and give the reason only in its log."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such address"
        raise InputError(f"Cannot listen on {bracketed(host)}:{port}: {cause}. Try another --host or --port.") from None


class WebServer(BaseApplication):  # type: ignore[misc]
    """Embedded gunicorn. Unlike the `gunicorn` command, it loads no settings or code from the working directory."""

    def __init__(self, **options: Any) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return import_module("casemanager.wsgi").application


@click.command()
@host_option
@port_option
@click.option("--processes", default=1, show_default=True, type=click.IntRange(1), help="Each has eight threads.")
def command(host: str, port: int, processes: int) -> None:
    """Run the web server alone. `casemanager setup` must have run."""
    # Metrics files are memory-mapped, so a full disk would kill the process. Keep them off the data folder's disk.
    system_temporary = tempfile.gettempdir()
    import_module(os.environ["DJANGO_SETTINGS_MODULE"])  # A wrong setting is reported here, not by each process.
    check_port_free(host, port)
    server = WebServer(
        bind=f"{bracketed(host)}:{port}",
        workers=processes,
        worker_class="gthread",
        threads=8,
        timeout=120,  # With threaded workers, this limits a hung process and not a request.
        graceful_timeout=10,
        limit_request_line=8190,
        loglevel="warning",
        control_socket_disable=True,
        worker_tmp_dir=system_temporary,
    )
    if processes > 1:
        metrics = tempfile.mkdtemp(prefix="casemanager-metrics-", dir=system_temporary)
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        server.cfg.set("on_exit", lambda _: shutil.rmtree(metrics, ignore_errors=True))
    server.run()
