"""Drives the real neap binary as a user would. Shared by the end-to-end tests and the benchmarks."""

import fcntl
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
PROGRAM = ROOT / "build" / "neap"
SIMULATE = ROOT / "build" / "release" / "simulate"
DEBIAN_13 = Path("/var/cache/neap-tests/debian13")

T = TypeVar("T")
Document = dict[str, Any]

# Accounts that exist only in a mount namespace around each command: the host's own files stay as they are.
TEST_UID = 61000
AS_USER = f"""
mount --bind "$1/passwd" /etc/passwd && mount --bind "$1/subid" /etc/subuid && mount --bind "$1/subid" /etc/subgid
shift; exec setpriv --reuid {TEST_UID} --regid {TEST_UID} --clear-groups "$@"
"""


UNTIL_GO = "until [ -e go ]; do sleep 0.1; done"
SAVES_ITS_WORK = f"trap 'echo saved >> notes; exit 0' TERM; echo started >> notes; {UNTIL_GO}"
# The pattern does not match the shell that holds it.
CONTROLLER = "-f 'internal controlle[r]'"
# A reading of Slurm that it has begun goes on without it, and would show half of what a test then sets up.
FREEZE_CONTROLLER = f"""pkill -STOP {CONTROLLER}
frozen=$(pgrep -o {CONTROLLER})
while ps -Lo stat= -p $frozen --ppid $frozen | grep -q '^[RS]'; do sleep 0.05; done"""


def eventually(what: str, look: Callable[[], T | None], timeout: float = 90) -> T:
    """The first true result of `look`. The timeout only bounds a failure."""
    deadline = time.monotonic() + timeout
    while not (seen := look()):
        assert time.monotonic() < deadline, f"{what}: not within {timeout} s"
        time.sleep(0.1)
    return seen


def cluster_file(queue: Document | None = None, slurm: Document | None = None, **top: Any) -> Document:
    """A small cluster with the queue q and its compute resource c, and whatever the arguments add."""
    resource = {"Name": "c", "InstanceType": "c5.large", "MaxCount": 4}
    return {
        "Neap": {"Provider": "local", **top.pop("Neap", {})},
        "Image": {"Os": "ubuntu2204"},
        "HeadNode": {"InstanceType": "t3.medium", **top.pop("HeadNode", {})},
        "Scheduling": {
            "Scheduler": "slurm",
            "SlurmSettings": slurm or {},
            "SlurmQueues": [{"Name": "q", "ComputeResources": [resource], **(queue or {})}, *top.pop("queues", [])],
        },
        **top,
    }


def resources(static: int, most: int, **more: Any) -> Document:
    resource = {"Name": "c", "InstanceType": "c5.large", "MinCount": static, "MaxCount": most, **more}
    return {"ComputeResources": [resource]}


def login_pool(count: int, **more: Any) -> Document:
    return {"Pools": [{"Name": "login", "Count": count, "InstanceType": "t3.small", **more}]}


def configured_by(script: str) -> Document:
    return {"CustomActions": {"OnNodeConfigured": {"Script": script}}}


def idle_seconds(seconds: int) -> Document:
    """ScaledownIdletime counts in minutes, which is long for a test."""
    return {"CustomSlurmSettings": [{"SuspendTime": seconds}]}


class Operator:
    """Someone with a folder and a NEAP_HOME. `kind` is caller, or for root also subuid or single-id."""

    def __init__(self, kind: str = "caller") -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="neap-e2e-"))
        self.home = self.folder / "home"
        self.environment: dict[str, str] = {
            "PATH": "/usr/bin:/bin",
            "NEAP_HOME": str(self.home),
            "SLURM_CONF": "/dev/null",
        }
        self.argv = [str(PROGRAM)]
        if kind != "caller":
            passwd = Path("/etc/passwd").read_text() + f"tester:x:{TEST_UID}:{TEST_UID}::/nonexistent:/bin/sh\n"
            self.write("passwd", passwd)
            self.write("subid", "tester:3000000:65536\n" if kind == "subuid" else "")
            program = shutil.copy(PROGRAM, self.folder)
            os.chown(self.folder, TEST_UID, TEST_UID)
            self.argv = ["unshare", "--mount", "sh", "-c", AS_USER, "sh", str(self.folder), program]

    def write(self, name: str, content: str | Document) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=1)).encode())
        return path

    def start(self, *arguments: object, wrapper: tuple[str, ...] = ()) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [*wrapper, *self.argv, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(
        self, *arguments: object, stdin: str = "", status: int | None = 0, wrapper: tuple[str, ...] = ()
    ) -> "subprocess.CompletedProcess[str]":
        with self.start(*arguments, wrapper=wrapper) as process:
            try:
                out, err = process.communicate(stdin, timeout=300)
            finally:
                process.kill()
        assert status in (None, process.returncode), f"{arguments} exited with {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def ask(self, verb: str, *arguments: object, status: int | None = 0) -> Document:
        document: Document = json.loads(self.run(verb, "--json", "--yes", *arguments, status=status).stdout)
        return document

    def up(self, file: Document, *flags: str, name: str = "test") -> "Cluster":
        answer = self.ask("up", self.write(f"{name}.yaml", file), *flags)
        assert answer["state"] == "ready", answer
        return Cluster(self, name)

    def processes(self) -> list[int]:
        """Those that were started for this NEAP_HOME, or have any part of it mounted."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if any(bytes(self.home) in (process / name).read_bytes() for name in ("cmdline", "mountinfo")):
                    found.append(int(process.name))
            except OSError:
                continue  # it has ended
        return found

    def is_still(self) -> bool:
        """An ending process loses its command line and its mounts first, and its lock last."""
        if self.processes():
            return False
        for path in self.home.glob("*/*/run/lock"):
            with path.open("r+") as lock:
                try:
                    fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return False
        return True

    def sandboxes(self) -> list[str]:
        """The first processes of its instances, whatever neap says of them."""
        hosts = subprocess.run(["pgrep", "-d,", "-f", f"local-host {self.home}/"], capture_output=True, text=True)
        return subprocess.run(["pgrep", "-P", hosts.stdout.strip()], capture_output=True, text=True).stdout.split()

    def files(self) -> list[str]:
        return sorted(str(path.relative_to(self.home)) for path in self.home.glob("local/**/*"))

    def close(self) -> None:
        for cluster in self.home.glob("local/*"):
            self.run("down", cluster.name, "--yes", "--delete-data")
        assert (self.processes(), self.files()) == ([], [])
        shutil.rmtree(self.folder)


class Cluster:
    def __init__(self, operator: Operator, name: str) -> None:
        self.operator = operator
        self.name = name

    def sh(self, script: str, node: str = "head", root: bool = False, stdin: str = "", status: int | None = 0) -> str:
        flags = ["--node", node, *(["--root"] if root else [])]
        done = self.operator.run("exec", self.name, *flags, "--", "bash", "-ec", script, stdin=stdin, status=status)
        return (done.stdout if status == 0 else done.stdout + done.stderr).strip()

    def submit(self, script: str, flags: str = "") -> str:
        return self.sh(f"sbatch --parsable {flags}", stdin=f"#!/bin/bash -e\n{script}\n")

    def job_state(self, job: str) -> str:
        return self.sh(f"squeue -h -t all -j {job} -o %T")

    def await_job(self, job: str, state: str = "COMPLETED") -> None:
        ends = {state, "COMPLETED", "FAILED", "CANCELLED", "NODE_FAIL"}

        def end() -> str | None:
            # slurmctld drops a call that meets a reload, and then squeue has no answer.
            answer = self.sh(f"squeue -h -t all -j {job} -o %T", status=None)
            return answer if answer in ends else None

        try:
            ended = eventually(f"job {job} is {state}", end, timeout=100)
        except AssertionError as overdue:
            logs = "/var/log/slurmctld.log /var/log/neap/controller.log"
            overdue.add_note(
                self.sh(f"squeue; sinfo; tail -n 30 {logs} /home/*/slurm-{job}.out", root=True, status=None)
            )
            raise
        assert ended == state, self.sh(f"cat slurm-{job}.out", status=None)

    def job(self, script: str, flags: str = "") -> str:
        """Runs a batch job to its end, and gives what it printed."""
        job = self.submit(script, flags)
        self.await_job(job)
        return self.sh(f"cat slurm-{job}.out")

    def status(self) -> Document:
        return self.operator.ask("status", self.name, status=None)

    def nodes(self, role: str | None = None) -> dict[str, Document]:
        return {node["name"]: node for node in self.status()["nodes"] if role in (None, node["role"])}

    def instances(self, role: str | None = None) -> dict[str, str]:
        return {name: node["instance"] for name, node in self.nodes(role).items()}

    def ask(self, verb: str, *arguments: object, status: int | None = 0) -> Document:
        return self.operator.ask(verb, self.name, *arguments, status=status)

    def events(self, code: str) -> list[Document]:
        return [event for event in self.ask("events")["events"] if event["code"] == code]

    def findings(self, code: str) -> list[Document]:
        return [finding for finding in self.status()["findings"] if finding["code"] == code]

    def start_job(self, flags: str = "", script: str = UNTIL_GO) -> str:
        """A job that runs until there is a file `go`, and that the status knows of."""
        job = self.submit(script, flags)
        self.await_job(job, "RUNNING")
        nodes = self.sh(f"scontrol show hostnames $(squeue -h -j {job} -o %N)").split()
        eventually("its nodes are in service", lambda: self.in_service() >= set(nodes))
        return job

    def in_service(self) -> set[str]:
        return {name for name, node in self.nodes().items() if node["condition"] in ("idle", "busy", "ready")}

    def restarts(self, job: str) -> int:
        return int(self.sh(f"squeue -h -t all -j {job} -O RestartCnt"))

    def finish(self, *jobs: str) -> None:
        self.sh("touch go")
        for job in jobs:
            self.await_job(job)
        self.sh("rm go")

    def await_whole(self) -> None:
        def is_whole() -> bool:
            status = self.status()
            return bool(status["state"] == "ready" and status["capacity"]["usable"] == status["capacity"]["configured"])

        eventually("all capacity is usable", is_whole)

    def slurm_states(self) -> dict[str, set[str]]:
        lines = self.sh("sinfo -h -N -O NodeList:100,StateComplete:100").splitlines()
        return {line.split()[0]: set(line.split()[1].split("+")) for line in lines}

    def await_scale_down(self) -> None:
        clean = {"idle", "cloud", "powered_down"}

        def dynamic() -> list[set[str]]:
            return [state for name, state in self.slurm_states().items() if "-dy-" in name]

        eventually("idle nodes go", lambda: all(state == clean for state in dynamic()), timeout=150)
        eventually("status agrees", lambda: not any("-dy-" in name for name in self.nodes()))
