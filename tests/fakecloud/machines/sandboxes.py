"""The backend: what each call of the API does to the machines."""

import socket
import threading
from dataclasses import replace
from pathlib import Path

from ..backend import API_PORT, BRIDGE_ADDRESS, METADATA_PORT, PROXY_PORT, Cloud, Machine
from .firewall import Firewall
from .host import Host
from .instance import Instance
from .names import NameServer
from .relay import SSH_PORT, Relay
from .shares import ShareServer

CONNECT_SECONDS = 5


class Sandboxes:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._host = Host()
        self._lock = threading.Lock()
        # Terminated ones stay, for their consoles.
        self._instances: dict[str, Instance] = {}
        self._booting: dict[str, Machine] = {}
        self._captured: dict[str, Path | None] = {}  # by image, the root that lies under its disk
        self._relays: dict[str, tuple[str, Relay]] = {}
        self._firewall = Firewall(cloud, self._host, self._machines_on_network)
        self._shares = ShareServer(cloud, self._host)
        self._names = NameServer(cloud, self._host)
        for port in (API_PORT, METADATA_PORT, PROXY_PORT):
            listener = self._host.new_socket()
            listener.bind((BRIDGE_ADDRESS, port))
            listener.listen(socket.SOMAXCONN)
            cloud.serve(listener)

    def boot(self, instance: Machine) -> None:
        if earlier := self._instances.get(instance.id):
            instance = replace(instance, root=earlier.machine.root)
        elif instance.image_id in self._captured:
            instance = replace(instance, root=self._captured[instance.image_id])
            self._host.restore(instance.image_id, instance.id)
        self._host.describe(instance)
        launcher = self._host.launcher(instance.root)
        with self._lock:
            if instance.id not in self._instances:
                self._instances[instance.id] = Instance(
                    instance, launcher, lambda: self._cloud.powered_off(instance.id)
                )
            self._instances[instance.id].machine = self._booting[instance.id] = instance
        try:
            self._firewall.refresh()
            self._instances[instance.id].power_on()
        finally:
            with self._lock:
                del self._booting[instance.id]

    def stop(self, instance_id: str) -> None:
        if instance := self._instances.get(instance_id):
            instance.power_off(gently=True)

    def reboot(self, instance_id: str) -> None:
        if (instance := self._instances.get(instance_id)) and instance.running:
            instance.power_off(gently=True)
            self.boot(instance.machine)

    def terminate(self, instance_id: str) -> None:
        if instance := self._instances.get(instance_id):
            instance.power_off(gently=True)  # as both clouds do
        self._host.drop_instance(instance_id)

    def attach_volume(self, instance_id: str, volume_id: str, device: str) -> None:
        self._host.attach(instance_id, volume_id, device)

    def detach_volume(self, instance_id: str, volume_id: str) -> None:
        self._host.detach(instance_id, volume_id)

    def delete_volume(self, volume_id: str) -> None:
        self._host.drop_volume(volume_id)

    def serve_shares_at(self, address: str) -> None:
        self._host.add_address(address)

    def withdraw_shares_at(self, address: str) -> None:
        self._host.remove_address(address)

    def copy_volume(self, source_id: str, target_id: str) -> None:
        self._host.copy_volume(source_id, target_id)

    def capture(self, instance_id: str, image_id: str) -> None:
        if instance := self._instances.get(instance_id):
            self._host.capture(instance_id, image_id)
            self._captured[image_id] = instance.machine.root

    def delete_image(self, image_id: str) -> None:
        self._captured.pop(image_id, None)
        self._host.drop_image(image_id)

    def console(self, instance_id: str) -> str:
        instance = self._instances.get(instance_id)
        return instance.console() if instance else ""

    def publish(self, instance_id: str, public_address: str) -> None:
        def connect(source: str) -> socket.socket:
            if not self._cloud.allows(source, instance_id, SSH_PORT):
                raise ConnectionRefusedError(f"the security groups of {instance_id} do not admit {source}")
            return self.connect(instance_id, SSH_PORT)

        with self._lock:
            if earlier := self._relays.pop(public_address, None):
                earlier[1].close()
            self._relays[public_address] = (instance_id, Relay(public_address, connect))

    def unpublish(self, instance_id: str, public_address: str) -> None:
        with self._lock:
            if public_address in self._relays and self._relays[public_address][0] == instance_id:
                self._relays.pop(public_address)[1].close()

    def connect(self, instance_id: str, port: int) -> socket.socket:
        instance = self._instances.get(instance_id)
        if instance is None or not instance.running:
            raise ConnectionRefusedError(f"{instance_id} is not running")
        connection = self._host.new_socket()
        try:
            connection.settimeout(CONNECT_SECONDS)
            connection.connect((instance.machine.private_address, port))
        except OSError:
            connection.close()
            raise
        connection.settimeout(None)
        return connection

    def close(self) -> None:
        self._firewall.close()
        self._shares.close()
        self._names.close()
        with self._lock:
            while self._relays:
                self._relays.popitem()[1][1].close()
            instances = list(self._instances.values())
        for instance in instances:
            instance.power_off(gently=False)
        self._host.close()

    def _machines_on_network(self) -> list[Machine]:
        with self._lock:
            running = {name: instance.machine for name, instance in self._instances.items() if instance.running}
            return list((running | self._booting).values())
