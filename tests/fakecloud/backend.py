"""The seam between the API's records and the machines that run behind them.

The `machines` package offers `start(cloud: Cloud) -> Backend`.
"""

import socket
from dataclasses import dataclass
from ipaddress import IPv4Network
from pathlib import Path
from typing import Protocol

# Every private address comes from here, except the first four, which are the backend's to use.
PRIVATE_NETWORK = IPv4Network("10.77.0.0/16")
# Loopback, so that the operator's side can reach a public address without a route.
PUBLIC_NETWORK = IPv4Network("127.77.0.0/16")
# Where machines find the fake. Two ports, so that a rule which guards the metadata service leaves the API alone.
BRIDGE_ADDRESS = str(PRIVATE_NETWORK[1])
API_PORT, METADATA_PORT, PROXY_PORT = 8080, 8081, 3128


@dataclass(frozen=True)
class GoogleGuest:
    """Google's networks may overlap. So a VM has an address of its own besides the one that the backend knows it by."""

    name: str
    full_name: str
    network: str
    address: str
    ranges: tuple[str, ...]
    environment: tuple[str, ...]


@dataclass(frozen=True)
class Share:
    volume_id: str
    writable: bool


@dataclass(frozen=True)
class Machine:
    """An instance to boot."""

    id: str
    image_id: str
    image_name: str
    root: Path | None
    private_address: str
    user_data: bytes
    public_key: str | None
    google: GoogleGuest | None = None
    architecture: str = "x86_64"
    own_disks: int = 0  # its instance store


class Backend(Protocol):
    """Runs instances.

    Calls come from many threads, never under the API's lock, so they may block and may call `Cloud`.
    Those that change one instance come one at a time, in order. An exception from `boot` ends the instance.
    """

    def boot(self, instance: Machine) -> None:
        """Start the instance; after `stop`, on the same disk. Need not wait for the guest."""

    def stop(self, instance_id: str) -> None:
        """Power off and keep the disk and attached volumes. Also follows `Cloud.powered_off`."""

    def reboot(self, instance_id: str) -> None: ...

    def terminate(self, instance_id: str) -> None:
        """Power off, drop the disk and let go of volumes. The instance may be stopped, or never have booted."""

    def attach_volume(self, instance_id: str, volume_id: str, device: str) -> None:
        """The instance may be stopped. A volume's first attachment finds it blank."""

    def detach_volume(self, instance_id: str, volume_id: str) -> None: ...

    def delete_volume(self, volume_id: str) -> None:
        """The volume may never have been attached."""

    def serve_shares_at(self, address: str) -> None:
        """From now on, machines that mount from this address reach `Cloud.share`."""

    def withdraw_shares_at(self, address: str) -> None: ...

    def copy_volume(self, source_id: str, target_id: str) -> None:
        """A snapshot is kept as a volume too. The copy of one that was never attached is blank."""

    def capture(self, instance_id: str, image_id: str) -> None:
        """Later instances of that image start from a copy of this stopped one's disk, if it ever booted."""

    def delete_image(self, image_id: str) -> None: ...

    def console(self, instance_id: str) -> str: ...

    def publish(self, instance_id: str, public_address: str) -> None:
        """Make the running instance reachable at this address. Repeated after each boot."""

    def unpublish(self, instance_id: str, public_address: str) -> None: ...

    def connect(self, instance_id: str, port: int) -> socket.socket:
        """Reach a port as the instance's own SSM agent would, whatever its security groups say; or raise OSError."""

    def close(self) -> None:
        """End every instance and remove what the backend made."""


class Cloud(Protocol):
    """What the machines may ask of the API."""

    def serve(self, listener: socket.socket) -> None:
        """Serve the API and metadata on a listening socket, with the peer's address as the source. Returns at once."""

    def allows(self, source_address: str, instance_id: str, port: int) -> bool:
        """Whether the instance's security groups or firewall rules admit TCP from there."""

    def share(self, source_address: str, kind: str, server: str, path: str) -> Share | None:
        """What a machine gets for mounting that from a managed service. `kind` is nfs, lustre or gcsfuse."""

    def guarded_shares(self) -> list[str]:
        """The addresses of managed services that have security groups. `allows` takes one for an instance."""

    def resolve(self, source_address: str, name: str) -> str | None:
        """The address that DNS gives a machine for a name."""

    def powered_off(self, instance_id: str) -> None:
        """The guest shut itself down: stop or terminate it, as its launch asked. Returns at once."""


class NullBackend:
    """Instances are records only."""

    def boot(self, instance: Machine) -> None:
        pass

    def stop(self, instance_id: str) -> None:
        pass

    def reboot(self, instance_id: str) -> None:
        pass

    def terminate(self, instance_id: str) -> None:
        pass

    def attach_volume(self, instance_id: str, volume_id: str, device: str) -> None:
        pass

    def detach_volume(self, instance_id: str, volume_id: str) -> None:
        pass

    def delete_volume(self, volume_id: str) -> None:
        pass

    def serve_shares_at(self, address: str) -> None:
        pass

    def withdraw_shares_at(self, address: str) -> None:
        pass

    def copy_volume(self, source_id: str, target_id: str) -> None:
        pass

    def capture(self, instance_id: str, image_id: str) -> None:
        pass

    def delete_image(self, image_id: str) -> None:
        pass

    def console(self, instance_id: str) -> str:
        return ""

    def publish(self, instance_id: str, public_address: str) -> None:
        pass

    def unpublish(self, instance_id: str, public_address: str) -> None:
        pass

    def connect(self, instance_id: str, port: int) -> socket.socket:
        raise ConnectionRefusedError(f"{instance_id} is only a record")

    def close(self) -> None:
        pass
