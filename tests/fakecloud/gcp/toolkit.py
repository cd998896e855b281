"""Plants what a deployment of the Cluster Toolkit has, or leaves, under the Toolkit's names and labels."""

import hashlib
import re

from .errors import Json
from .plant import Planter
from .records import region_of

STATES = ("leftovers", "dead", "live")
SUFFIX = "0a1b2c3d"  # stands for the random part of a name
IMAGE = "projects/schedmd-slurm-public/global/images/family/slurm-gcp-6-12-hpc-rocky-linux-8"
V5_KEYS = """config tpl-slurm-conf tpl-slurmdbd-conf tpl-cgroup-conf controller-script-ghpc_startup_sh
compute-script-ghpc_startup_sh login_a1b2c3d4-script-ghpc_startup_sh""".split()


class Deployment:
    """`leftovers` is two NAT addresses, and v5's metadata. A `dead` one has all but its controller and login node."""

    def __init__(
        self,
        planter: Planter,
        deployment: str,
        state: str = "leftovers",
        version: int = 5,
        zone: str = "us-central1-a",
        cluster: str = "",
    ) -> None:
        if state not in STATES or version not in (5, 6):
            raise ValueError(f"state is one of {STATES}, and version is 5 or 6")
        self._planter, self._plant = planter, planter.plant
        self._name, self._state, self._version = deployment, state, version
        self._zone, self._region = zone, region_of(zone)
        self._cluster = cluster or re.sub(r"^[^a-z]*|[^a-z0-9]", "", deployment.lower())[:10]
        self._dashed = deployment.replace("_", "-")
        self._network, self._subnet = f"{self._dashed}-net", f"{self._dashed}-primary-subnet"
        self._labels = {"ghpc_blueprint": deployment, "ghpc_deployment": deployment}

    def plant(self) -> None:
        addresses = [f"{self._network}-nat-ips-{self._region}-{index}" for index in (0, 1)]
        for name in addresses:
            # v5's releases put no labels on them.
            self._plant("address", name=name, region=self._region, labels=self._labels if self._version == 6 else {})
        if self._version == 5:
            self._plant("metadata", items={f"{self._cluster}-slurm-{key}": "planted" for key in V5_KEYS})
        if self._state != "leftovers":
            self._plant_network(addresses)
            self._plant_storage()
            self._plant_cluster()

    def _plant_network(self, addresses: list[str]) -> None:
        network, region = self._network, self._region
        self._plant("network", name=network)
        self._plant("subnetwork", name=self._subnet, region=region, network=network)
        for name, source, allowed in (
            ("internal-traffic", "10.0.0.0/9", {"IPProtocol": "all"}),
            ("iap-ingress", "35.235.240.0/20", {"IPProtocol": "tcp", "ports": ["22"]}),
        ):
            self._plant(
                "firewall", name=f"{network}-fw-allow-{name}", network=network, sourceRanges=[source], allowed=[allowed]
            )
        nat = {
            "name": f"cloud-nat-{region}",
            "natIpAllocateOption": "MANUAL_ONLY",
            "natIps": [f"regions/{region}/addresses/{name}" for name in addresses],
            "sourceSubnetworkIpRangesToNat": "ALL_SUBNETWORKS_ALL_IP_RANGES",
        }
        self._plant("router", name=f"{network}-router", region=region, network=network, nats=[nat])

    def _plant_storage(self) -> None:
        labels, name = self._labels, self._dashed
        self._plant("filestore", name=f"{name}-{SUFFIX}", location=self._zone, network=self._network, labels=labels)
        self._plant("bucket", name=f"{name}-startup-scripts-{SUFFIX}", labels=labels, objects={"install.sh": "true\n"})
        if self._version == 6:
            digest = hashlib.md5((self._planter.project.id + self._name).encode()).hexdigest()[:5]
            self._plant("bucket", name=f"slurm-{self._cluster}{digest}", labels=labels, objects={"config.yaml": "{}\n"})
            self._plant("disk", name=f"{self._cluster}-controller-save", zone=self._zone, sizeGb="50", labels=labels)

    def _properties(self, role: str) -> Json:
        marks = {"slurm_cluster_name": self._cluster, "slurm_instance_role": role}
        labels = self._labels | marks
        return {
            "labels": labels,
            "metadata": {"items": [{"key": key, "value": value} for key, value in marks.items()]},
            "disks": [{"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": IMAGE, "labels": labels}}],
            "networkInterfaces": [{"subnetwork": f"regions/{self._region}/subnetworks/{self._subnet}"}],
        }

    def _plant_cluster(self) -> None:
        cluster, is_v5 = self._cluster, self._version == 5
        group = "debug-ghpc" if is_v5 else "debugnodeset"
        policy = f"{cluster}-debug-1-0" if is_v5 else f"{cluster}-slurmgcp-managed-{group}-1-0"
        self._plant("resourcePolicy", name=policy, region=self._region)
        for role, part in (("controller", "default"), ("login", "default"), ("compute", group)):
            properties = self._properties(role) | {"machineType": "n2-standard-2"}
            self._plant("instanceTemplate", name=f"{cluster}-{role}-{part}-20260101000000", properties=properties)
        vms = {f"{cluster}-{group}-0": "compute"}
        if self._state == "live":
            login = f"{cluster}-login-a1b2c3d4-001" if is_v5 else f"{cluster}-slurm-login-001"
            vms |= {f"{cluster}-controller": "controller", login: "login"}
        for name, role in vms.items():
            properties = self._properties(role)
            properties["machineType"] = f"zones/{self._zone}/machineTypes/n2-standard-2"
            if role == "controller" and not is_v5:
                properties["disks"].append({"source": f"zones/{self._zone}/disks/{cluster}-controller-save"})
            self._plant("instance", name=name, zone=self._zone, **properties)
