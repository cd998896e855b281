import os
import pty
import select
import subprocess

from rig import eventually


class Session:
    """Someone at a terminal, through neap ssh."""

    def __init__(self, cluster, *flags):
        self.terminal, theirs = pty.openpty()
        operator = cluster.operator
        argv = [*operator.argv, "ssh", cluster.name, *flags]
        self.process = subprocess.Popen(argv, env=operator.environment, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self.screen = ""
        os.write(self.terminal, b"echo on=$(hostname)=$((6 * 7))\n")
        self.await_text("=42")
        self.node = self.screen.split("=42")[0].rpartition("on=")[2]

    def await_text(self, text):
        def has_come():
            if select.select([self.terminal], [], [], 0)[0]:
                self.screen += os.read(self.terminal, 65536).decode(errors="replace")
            return text in self.screen

        eventually(f"the terminal shows {text}", has_come)

    def log_out(self):
        os.write(self.terminal, b"exit\n")
        self.process.wait(60)
        os.close(self.terminal)
