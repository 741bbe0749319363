import os
import sys
import tempfile

import click
from gunicorn.app.wsgiapp import run

host_option = click.option("--host", default="127.0.0.1", show_default=True)
port_option = click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))


def bracketed(host: str) -> str:
    """An IPv6 address as a URL writes it."""
    return f"[{host}]" if ":" in host else host


@click.command()
@host_option
@port_option
@click.option("--processes", default=1, show_default=True, type=click.IntRange(1), help="Each has eight threads.")
def command(host: str, port: int, processes: int) -> None:
    """Run the web server alone. `casemanager setup` must have run."""
    if processes > 1:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="casemanager-metrics-")
    sys.argv = [
        *("gunicorn", "casemanager.wsgi", "--bind", f"{bracketed(host)}:{port}", "--workers", str(processes)),
        *("--worker-class", "gthread", "--threads", "8", "--timeout", "120", "--graceful-timeout", "10"),
        *("--limit-request-line", "8190", "--log-level", "warning", "--no-control-socket"),
        *("--config", "python:casemanager.operations"),  # It sets nothing, and keeps out a stray gunicorn.conf.py.
    ]
    run()
