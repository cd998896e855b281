"""status --watch, on a real terminal and on a pipe."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios

from rig import cluster_file, eventually

NEW_FRAME, GIVEN_BACK = "\x1b[H\x1b[J", "\x1b[?1049l"


class View:
    def __init__(self, operator, **environment):
        self.ours, self.theirs = pty.openpty()
        self.modes = termios.tcgetattr(self.theirs)
        self.resize(80)
        argv = [*operator.argv, "status", "test", "--watch"]
        self.process = subprocess.Popen(
            argv, env=operator.environment | environment, stdin=self.theirs, stdout=self.theirs
        )
        self.output = ""

    def resize(self, columns):
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))

    def await_frame(self, *texts):
        def frame():
            while select.select([self.ours], [], [], 0)[0]:
                self.output += os.read(self.ours, 65536).decode()
            latest = self.output.rpartition(NEW_FRAME)[2]
            return all(text in latest for text in texts) and latest

        return eventually(f"the view shows {texts}", frame)

    def await_end(self, status):
        self.await_frame(GIVEN_BACK)
        assert self.process.wait(60) == status
        assert termios.tcgetattr(self.theirs) == self.modes
        os.close(self.ours)
        os.close(self.theirs)


def test_the_view_follows_the_cluster_and_gives_the_terminal_back(operator):
    cluster = operator.up(cluster_file())
    view = View(operator, NO_COLOR="1")
    assert "\x1b" not in view.await_frame(" ....", "QUEUE  empty", "PROBLEMS  none")
    cluster.start_job("-N2 --exclusive")
    cluster.sh("scontrol update nodename=q-dy-c-4 state=drain reason=cable", root=True)
    cluster.submit("true", "--hold")
    view.await_frame(" ##.!", "1 running, 1 waiting", "JobHeldUser", "q-dy-c-4", "cable")
    view.resize(30)
    view.await_frame("needs 40x16")
    os.write(view.ours, b"q")
    view.await_end(0)

    view = View(operator)
    view.await_frame("\x1b[32m##")
    view.process.send_signal(signal.SIGINT)
    view.await_end(-signal.SIGINT)

    assert "--json" in operator.ask("status", "test", "--watch", status=2)["findings"][0]["message"]
    with operator.start("status", "test", "--watch") as piped:
        assert piped.stdout.readline().startswith("test (local) is")
        cluster.ask("down")
        rest = piped.stdout.read()
    assert "\x1b" not in rest and rest.endswith("test has been deleted.\n") and piped.returncode == 0
