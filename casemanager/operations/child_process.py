"""Runs a `casemanager` command as a child that exits when its supervisor dies, so it never keeps the port.

Only the supervisor holds the other end of the child's standard input, which the kernel closes even after `kill -9`.
"""

import os
import signal
import threading

from casemanager.cli import main


def die_with_supervisor() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=die_with_supervisor, daemon=True).start()
    main(prog_name="casemanager")
