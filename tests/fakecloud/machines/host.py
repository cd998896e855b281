"""The namespaces that a cloud's machines share, and the files on their stage.

guest/                  a copy of the folder beside this file
instances/ID/facts/     what an instance is told; it sees them in /.fakecloud/facts
instances/ID/disk/      all that it has written
captured/ID/disk/       the copy of such a disk that is an image
volumes/ID/device       the name of the volume's format; data/ beside it holds its files
"""

import base64
import socket
import subprocess
import threading
from pathlib import Path

from ..backend import API_PORT, BRIDGE_ADDRESS, METADATA_PORT, Machine
from .channel import Channel
from .vpc import run_ip

ENDPOINT_PORTS = {"AWS_ENDPOINT_URL": API_PORT, "AWS_EC2_METADATA_SERVICE_ENDPOINT": METADATA_PORT}
BY_ID = "/dev/disk/by-id/"
GUEST = Path(__file__).parent / "guest"


def default_users(image_name: str) -> list[str]:
    for mark, user in (("ubuntu", "ubuntu"), ("rocky", "rocky"), ("amzn", "ec2-user"), ("rhel", "ec2-user")):
        if mark in image_name.lower():
            return [user]
    return ["ec2-user", "ubuntu", "rocky"]


def device_link(instance_id: str, volume_id: str, device: str) -> str:
    """As on a Nitro instance, a guest on AWS finds a volume by its id and not by the device that was asked for."""
    by_serial = f"nvme-Amazon_Elastic_Block_Store_{volume_id.replace('-', '')}"
    name = device.removeprefix(BY_ID) if device.startswith(BY_ID) else by_serial
    return f"instances/{instance_id}/facts/disk/by-id/{name}"


def facts_of(machine: Machine) -> dict[str, str]:
    if guest := machine.google:
        hosts_line = f"{guest.address} {guest.full_name} {guest.name}"
        return {"cloud": "google", "host": hosts_line + "\n", "environment": " ".join(guest.environment)}
    return {
        "cloud": "aws",
        "architecture": machine.architecture,
        "user-data": base64.b64encode(machine.user_data).decode(),
        "public-key": machine.public_key.strip() + "\n" if machine.public_key else "",
        "users": " ".join(default_users(machine.image_name)),
        "environment": " ".join(f"{name}=http://{BRIDGE_ADDRESS}:{port}" for name, port in ENDPOINT_PORTS.items()),
    }


# The kernel makes these anew at each mount, with a mode that cannot be copied.
OVERLAY_SCRATCH = ("-path", "*/changes/*/work/work", "-perm", "0", "-prune")


class Host:
    def __init__(self) -> None:
        self._channel = Channel("host")
        self._process_id = self._channel.greeting
        self._lock = threading.Lock()
        self._launchers: dict[Path, Channel] = {}
        self._volumes: set[str] = set()
        self._links: dict[tuple[str, str], str] = {}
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
        has_drivers = machine.google or machine.image_name.startswith("aws-parallelcluster-")
        for name, content in (facts_of(machine) | ({"has-drivers": ""} if has_drivers else {})).items():
            self._channel.ask("write", f"instances/{machine.id}/facts/{name}", content)
        for number in range(machine.own_disks):
            link = f"{BY_ID}nvme-Amazon_EC2_NVMe_Instance_Storage_AWS{number}"
            self.attach(machine.id, f"{machine.id}-{number}", link)

    def drop_instance(self, instance_id: str) -> None:
        self._channel.ask("remove", f"instances/{instance_id}")
        for own_disk in [name for name in list(self._volumes) if name.startswith(f"{instance_id}-")]:
            self.drop_volume(own_disk)

    def add_address(self, address: str) -> None:
        """Of a managed service, which then answers from the bridge."""
        run_ip(self._process_id, f"address replace {address}/32 dev lo\n")

    def remove_address(self, address: str) -> None:
        run_ip(self._process_id, f"address delete {address}/32 dev lo\n")

    def copy_volume(self, source_id: str, target_id: str) -> None:
        with self._lock:
            if source_id in self._volumes:
                self._copy(f"volumes/{source_id}", f"volumes/{target_id}")
                self._volumes.add(target_id)

    def capture(self, instance_id: str, image_id: str) -> None:
        self._channel.ask("write", f"captured/{image_id}/disk/root/.fakecloud/captured", "")
        self._run("find", f"/mnt/instances/{instance_id}/disk", *OVERLAY_SCRATCH, "-exec", "rm", "-r", "{}", "+")
        self._copy(f"instances/{instance_id}/disk", f"captured/{image_id}/disk")

    def restore(self, image_id: str, instance_id: str) -> None:
        self._channel.ask("write", f"instances/{instance_id}/disk/root/.fakecloud/captured", "")
        self._copy(f"captured/{image_id}/disk", f"instances/{instance_id}/disk")

    def drop_image(self, image_id: str) -> None:
        self._channel.ask("remove", f"captured/{image_id}")

    def _copy(self, source: str, target: str) -> None:
        self._run("cp", "-aT", f"/mnt/{source}", f"/mnt/{target}")

    def _run(self, *argv: str) -> None:
        subprocess.run(["nsenter", "--target", self._process_id, "--user", "--mount", *argv], check=True)

    def share(self, volume_id: str) -> str:
        """Its directory as the guests see it under /.fakecloud. It is empty at first."""
        directory = f"volumes/{volume_id}/data"
        with self._lock:
            if volume_id not in self._volumes:
                self._channel.ask("write", f"{directory}/first", "")
                self._channel.ask("remove", f"{directory}/first")
                self._volumes.add(volume_id)
        return f"/{directory}"

    def attach(self, instance_id: str, volume_id: str, wanted_device: str) -> None:
        device = f"volumes/{volume_id}/device"
        with self._lock:
            if volume_id not in self._volumes:
                self._channel.ask("write", device, "blank\n")
                self._volumes.add(volume_id)
            link = self._links[instance_id, volume_id] = device_link(instance_id, volume_id, wanted_device)
        self._channel.ask("remove", link)
        self._channel.ask("link", link, f"/.fakecloud/{device}")

    def detach(self, instance_id: str, volume_id: str) -> None:
        if link := self._links.pop((instance_id, volume_id), None):
            self._channel.ask("remove", link)

    def drop_volume(self, volume_id: str) -> None:
        with self._lock:
            self._volumes.discard(volume_id)
            self._channel.ask("remove", f"volumes/{volume_id}")

    def close(self) -> None:
        with self._lock:
            for launcher in self._launchers.values():
                launcher.close()
            self._channel.close()
