"""The namespaces that a cloud's machines share, and the files on their stage.

guest/                  a copy of the folder beside this file
instances/ID/facts/     what an instance is told; it sees them in /.fakecloud/facts
instances/ID/disk/      all that it has written
volumes/ID/device       the name of the volume's format; data/ beside it holds its files
"""

import base64
import socket
import subprocess
import threading
from pathlib import Path

from ..backend import PRIVATE_NETWORK, Machine
from .channel import Channel

BRIDGE_ADDRESS = str(PRIVATE_NETWORK[1])
# Two ports, so that a rule which guards the metadata service leaves the API alone.
ENDPOINT_PORTS = {"AWS_ENDPOINT_URL": 8080, "AWS_EC2_METADATA_SERVICE_ENDPOINT": 8081}
GUEST = Path(__file__).parent / "guest"


def default_users(image_name: str) -> list[str]:
    for mark, user in (("ubuntu", "ubuntu"), ("rocky", "rocky"), ("amzn", "ec2-user"), ("rhel", "ec2-user")):
        if mark in image_name.lower():
            return [user]
    return ["ec2-user", "ubuntu", "rocky"]


def device_link(instance_id: str, volume_id: str) -> str:
    serial = volume_id.replace("-", "")
    return f"instances/{instance_id}/facts/disk/by-id/nvme-Amazon_Elastic_Block_Store_{serial}"


class Host:
    def __init__(self) -> None:
        self._channel = Channel("host")
        self._process_id = self._channel.greeting
        self._lock = threading.Lock()
        self._launchers: dict[Path, Channel] = {}
        self._volumes: set[str] = set()
        for file in GUEST.rglob("*"):
            if file.is_file():
                self._channel.ask("write", f"guest/{file.relative_to(GUEST)}", file.read_text())

    def launcher(self, root: Path | None) -> Channel:
        image = (root or Path("/")).resolve()
        with self._lock:
            if image not in self._launchers:
                self._launchers[image] = Channel("launcher", self._process_id, str(image))
            return self._launchers[image]

    def new_socket(self) -> socket.socket:
        """A TCP socket on the machines' network."""
        return socket.socket(fileno=self._channel.ask("socket").descriptors[0])

    def load_firewall(self, rules: str) -> None:
        command = ["nsenter", "--target", self._process_id, "--user", "--net", "/usr/sbin/nft", "-f", "-"]
        subprocess.run(command, input=rules, text=True, check=True)

    def describe(self, machine: Machine) -> None:
        facts = {
            "user-data": base64.b64encode(machine.user_data).decode(),
            "public-key": machine.public_key.strip() + "\n" if machine.public_key else "",
            "users": " ".join(default_users(machine.image_name)),
            "environment": " ".join(f"{name}=http://{BRIDGE_ADDRESS}:{port}" for name, port in ENDPOINT_PORTS.items()),
        }
        for name, content in facts.items():
            self._channel.ask("write", f"instances/{machine.id}/facts/{name}", content)

    def drop_instance(self, instance_id: str) -> None:
        self._channel.ask("remove", f"instances/{instance_id}")

    def attach(self, instance_id: str, volume_id: str) -> None:
        device = f"volumes/{volume_id}/device"
        with self._lock:
            if volume_id not in self._volumes:
                self._channel.ask("write", device, "blank\n")
                self._volumes.add(volume_id)
        self._channel.ask("link", device_link(instance_id, volume_id), f"/.fakecloud/{device}")

    def detach(self, instance_id: str, volume_id: str) -> None:
        self._channel.ask("remove", device_link(instance_id, volume_id))

    def drop_volume(self, volume_id: str) -> None:
        with self._lock:
            self._volumes.discard(volume_id)
            self._channel.ask("remove", f"volumes/{volume_id}")

    def close(self) -> None:
        with self._lock:
            for launcher in self._launchers.values():
                launcher.close()
            self._channel.close()
