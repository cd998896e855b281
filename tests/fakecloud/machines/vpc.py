"""Gives one of Google's machines its address in its own network.

All machines share one bridge. Each keeps the address that the backend knows it by, out of sight on `lo`, and uses it
for all that lies outside its network's ranges: the API, the metadata server and managed file systems.
"""

import re
import subprocess
import time
from ipaddress import IPv4Address
from pathlib import Path

from ..backend import BRIDGE_ADDRESS, PRIVATE_NETWORK, GoogleGuest, Machine

PRIVATE_RANGES = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")
LINK_SECONDS = 60


def number_of(machine: Machine) -> int:
    """Its port on the bridge is node<number>."""
    return int(IPv4Address(machine.private_address)) - int(PRIVATE_NETWORK[0])


def run_ip(process_id: str, commands: str) -> None:
    """From outside, as an image need not have `ip`."""
    command = ["nsenter", "--target", process_id, "--net", "/sbin/ip", "-batch", "-"]
    subprocess.run(command, input=commands, text=True, check=True)


def join_network(pidfd: int, wire_address: str, guest: GoogleGuest) -> None:
    """The guest waits for the last of these routes."""
    process_id = re.findall(r"^Pid:\s*(\S+)", Path(f"/proc/self/fdinfo/{pidfd}").read_text(), re.MULTILINE)[0]
    deadline = time.monotonic() + LINK_SECONDS
    # The sandbox raises its link by itself, and tells nobody.
    while "eth0" not in Path(f"/proc/{process_id}/net/route").read_text():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the link of {guest.name} did not come up")
        time.sleep(0.01)
    commands = [
        "address flush dev eth0",
        f"address add {guest.address}/32 dev eth0",
        f"address add {wire_address}/32 dev lo",
        *(f"route add {cidr} via {BRIDGE_ADDRESS} dev eth0 onlink src {wire_address}" for cidr in PRIVATE_RANGES),
        *(f"route replace {cidr} dev eth0 src {guest.address}" for cidr in guest.ranges),
        f"route add {BRIDGE_ADDRESS} dev eth0 src {wire_address}",
    ]
    run_ip(process_id, "\n".join(commands) + "\n")
