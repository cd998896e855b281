"""fakecloud, and an operator whose AWS is that fake. Shared by the end-to-end tests and the benchmarks."""

import ctypes
import http.client
import json
import os
import shutil
import socket
import subprocess
from typing import Any

from rig import ROOT, Cluster, Document, Operator, cluster_file

REGION = "eu-west-1"
SUBNETS = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]
CLONE_NEWNET = 0x40000000
# Each statement's Sid starts with the feature that needs it.
OPERATOR_POLICY = json.loads((ROOT / "docs/aws-operator-policy.json").read_text())
# For what a test does behind neap's back.
ADMINISTRATOR = {"AWS_ACCESS_KEY_ID": "administrator", "AWS_SECRET_ACCESS_KEY": "administrator"}


def leave_the_network() -> None:
    """Root gets a new namespace for each cloud, as the fake's public addresses are loopback's."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this through scripts/run-offline.sh"


def aws_environment(port: int) -> dict[str, str]:
    return {
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": f"http://127.0.0.1:{port}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": "/dev/null",
        "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
    }


def aws_file(queue: Document | None = None, slurm: Document | None = None, **top: Any) -> Document:
    """The rig's small cluster, as ParallelCluster would take it."""
    head = {"Networking": {"SubnetId": SUBNETS[0]}, **top.pop("HeadNode", {})}
    file = cluster_file({"Networking": {"SubnetIds": SUBNETS[:1]}, **(queue or {})}, slurm, HeadNode=head, **top)
    del file["Neap"]
    return {"Region": REGION, **file}


class Fake:
    """A running fakecloud and its control routes, whichever cloud the operator uses."""

    def __init__(self, boot: bool) -> None:
        leave_the_network()
        argv = [str(ROOT / "build/fakecloud"), "--port", "0", *([] if boot else ["--no-boot"])]
        self.process = subprocess.Popen(argv, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout is not None
        self.port = int(self.process.stdout.readline().rpartition(":")[2])
        self.expected_denials: set[str] = set()
        self.operator = Operator()

    def control(self, method: str, route: str, body: object = None) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, f"/_fake/{route}", (body if isinstance(body, str) else json.dumps(body)).encode())
        reply = connection.getresponse()
        answer = json.load(reply)
        connection.close()
        assert reply.status == 200, answer
        return answer

    def configure(self, **settings: object) -> None:
        self.control("POST", "settings", settings)

    def fault(self, kind: str, **details: object) -> None:
        self.control("POST", "faults", dict(details, kind=kind))

    def resources(self) -> list[tuple[str, str]]:
        return [(each["kind"], each["id"]) for each in self.control("GET", "resources")]

    def calls(self, **wanted: object) -> list[Document]:
        return [call for call in self.control("GET", "calls") if wanted.items() <= call.items()]

    def killed_after(self, nth: int, *arguments: object) -> bool:
        """Runs neap until its nth mutating call has taken effect, unanswered. False if it makes fewer."""
        self.fault("hold", after=nth)
        with self.operator.start(*arguments, "--yes") as process:
            while not (held := self.control("GET", "held?timeout=0.1")["held"]) and process.poll() is None:
                pass
            process.kill()
            assert held or process.wait() == 0, process.communicate()
        self.control("DELETE", "faults")
        shutil.rmtree(self.operator.home, ignore_errors=True)
        return bool(held)

    def close(self) -> None:
        self.process.terminate()
        self.process.communicate(timeout=60)
        self.operator.close()


class Cloud(Fake):
    def __init__(self, boot: bool) -> None:
        super().__init__(boot)
        self.operator.environment |= aws_environment(self.port)
        self.operator.environment["PATH"] += f":{ROOT}/tests/fakecloud/bin"
        self.configure(operator_policy=OPERATOR_POLICY)

    def instances(self, group: str | None = None) -> list[Document]:
        live = [each for each in self.control("GET", "instances") if each["state"] != "terminated"]
        return [each for each in live if group in (None, each["tags"].get("neap:name"))]

    def prepare(self, file: Document, name: str = "test") -> str:
        """Writes the file, and makes what it names exist."""
        self.control("POST", "assume", self.operator.write(f"{name}.yaml", file).read_text())
        return f"{name}.yaml"

    def up(self, file: Document, *flags: str, name: str = "test") -> Cluster:
        self.prepare(file, name)
        return self.operator.up(file, *flags, name=name)
