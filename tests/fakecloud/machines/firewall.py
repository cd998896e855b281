"""Security groups and firewall rules, as rules on the bridge that drop the opening packet of a TCP connection.

The cloud answers for one port at a time. So it is asked about those that a cluster uses, and about one for the rest.
"""

import itertools
import threading
from collections.abc import Callable

from ..backend import Cloud, Machine
from .host import Host
from .vpc import number_of

NAMED_PORTS = (22, 2049, 6818, 6820, 6830)
OTHER_PORT = 50000
SELECTORS = {port: str(port) for port in NAMED_PORTS} | {OTHER_PORT: f"!= {{ {', '.join(map(str, NAMED_PORTS))} }}"}
STORAGE_PORTS = (988, *range(1018, 1024), 2049)
REFRESH_SECONDS = 0.5

EMPTY_CHAIN = """\
add table bridge groups
add chain bridge groups forward { type filter hook forward priority 0; }
flush chain bridge groups forward
add chain bridge groups input { type filter hook input priority 0; }
flush chain bridge groups input
"""


def _dropped(cloud: Cloud, source: Machine, target: Machine) -> list[str]:
    """Between two networks nothing passes, not even ARP, since they may have the same addresses."""
    if (source.google and source.google.network) != (target.google and target.google.network):
        return [""]
    closed = (ports for port, ports in SELECTORS.items() if not cloud.allows(source.private_address, target.id, port))
    return [f"tcp dport {ports} tcp flags & (syn | ack) == syn" for ports in closed]


def _guard_storage(cloud: Cloud, machines: list[Machine]) -> str:
    """Managed file systems answer from the bridge itself."""
    return "".join(
        f"add rule bridge groups input iifname node{number_of(source)} ip daddr {address} tcp dport {port} drop\n"
        for address in cloud.guarded_shares()
        for source in machines
        for port in STORAGE_PORTS
        if not cloud.allows(source.private_address, address, port)
    )


def render(cloud: Cloud, machines: list[Machine]) -> str:
    between_machines = "".join(
        f"add rule bridge groups forward iifname node{number_of(source)} oifname node{number_of(target)} {what} drop\n"
        for source, target in itertools.permutations(machines, 2)
        for what in _dropped(cloud, source, target)
    )
    return EMPTY_CHAIN + between_machines + _guard_storage(cloud, machines)


class Firewall:
    def __init__(self, cloud: Cloud, host: Host, machines: Callable[[], list[Machine]]) -> None:
        self._cloud = cloud
        self._host = host
        self._machines = machines
        self._loaded = EMPTY_CHAIN
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def refresh(self) -> None:
        with self._lock:
            rules = render(self._cloud, self._machines())
            if rules != self._loaded:
                self._host.load_firewall(rules)
                self._loaded = rules

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _follow(self) -> None:
        # The questions grow with the square of the instances, so a large cloud is asked less often.
        while not self._closed.wait(max(REFRESH_SECONDS, len(self._machines()) ** 2 / 200)):
            self.refresh()
