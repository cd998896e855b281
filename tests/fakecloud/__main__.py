"""python3 -m fakecloud --port N [--no-boot] [--assume FILE]..."""

import argparse
import importlib
import os
import signal
import socket
from pathlib import Path

from .app import FakeCloud
from .assume import assume


def main() -> None:
    parser = argparse.ArgumentParser(prog="fakecloud", description="A strict test cloud on loopback.")
    parser.add_argument("--port", type=int, required=True, help="0 picks a free one")
    parser.add_argument("--no-boot", action="store_true", help="instances are records only")
    about = "make what a cluster file or a blueprint names exist"
    parser.add_argument("--assume", type=Path, action="append", default=[], metavar="FILE", help=about)
    options = parser.parse_args()

    cloud = FakeCloud()
    for path in options.assume:
        try:
            with cloud.core:
                assume(cloud.world, cloud.google, path.read_text(), {})
        except (OSError, ValueError) as problem:
            parser.exit(2, f"fakecloud: cannot assume {path}: {problem}\n")
    try:
        listener = socket.create_server(("127.0.0.1", options.port), backlog=1024)
    except (OSError, OverflowError) as problem:
        parser.exit(1, f"fakecloud: cannot listen on port {options.port}: {problem}\n")

    # A signal may land on any thread, and a blocked one would stay blocked in the machines' processes.
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    endings = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    for ending in endings:
        signal.signal(ending, lambda *_: None)

    if not options.no_boot:
        cloud.boot_with(importlib.import_module(".machines", __package__).start)
    try:
        cloud.serve(listener)
        print(f"listening on 127.0.0.1:{listener.getsockname()[1]}", flush=True)
        while os.read(woken, 1)[0] not in endings:
            pass
    finally:
        cloud.close()


if __name__ == "__main__":
    main()
