"""Makes exist what a Toolkit blueprint names as existing, as its owner would have set it up."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Network

from .blueprint import Module, modules_of, records_in, text_of
from .compute import images
from .compute.machine_types import machine_type
from .compute.networks import ranges_in
from .errors import ApiError, Json
from .plant import Planter
from .records import CLOUD_PLATFORM, Project, last_part, region_of
from .secrets import assume_secret
from .toolkit import IMAGE
from .world import World

NETWORK_MAKERS = ("vpc", "multivpc", "gpu-rdma-vpc")
SUBNET_LINK = r"(?:^|/)projects/([^/]+)/regions/([^/]+)/subnetworks/([^/]+)$"
IMAGE_LINK = r"(?:^|/)projects/([^/]+)/global/images/(family/)?([^/]+)$"
TEMPLATE_LINK = r"(?:.*projects/([^/]+)/global/instanceTemplates/)?([^/]+)"
# Clear of the Toolkit's own default, of the default network's ranges and of the machines' bridge.
SUBNET_SPACE = IPv4Network("10.32.0.0/11")
SUBNET_BLOCKS = list(SUBNET_SPACE.subnets(new_prefix=20))
RETIRED = r"schedmd-v5-.*|.*centos-7"
NODE_ROLES = ["roles/logging.logWriter", "roles/monitoring.metricWriter"]
CONTROLLER_ROLES = ["roles/compute.instanceAdmin.v1", "roles/iam.serviceAccountUser"]


@dataclass(frozen=True)
class Named:
    kind: str  # a method of Owner
    project: str  # empty where the blueprint leaves it to --vars
    fields: Json


def assume(world: World, document: Json, overrides: dict[str, str]) -> None:
    """What has no project exists in every one. What exists already is left alone."""
    modules, earlier = modules_of(document, overrides), list(world.projects.values())
    named = [one for module in modules for one in _named_by(module, modules)]

    def furnish(project: Project) -> None:
        for one in named:
            if not one.project and project.id not in images.PUBLIC:
                _make(world, project.id, one)

    for one in named:
        if one.project:
            _make(world, one.project, one)
    for project in earlier:
        furnish(project)
    world.in_every_project.append(furnish)


def _make(world: World, project: str, named: Named) -> None:
    try:
        getattr(Owner(world, project), named.kind)(**named.fields)
    except (ApiError, ValueError) as problem:
        print(f"fakecloud: the {named.kind} {named.fields} cannot exist: {problem}", file=sys.stderr)


def _named_by(module: Module, modules: list[Module]) -> Iterator[Named]:
    home = text_of(module.inputs, "project_id")
    own = _made_by(modules)
    for subnet in _subnetworks(module, home):
        if not own & {subnet.fields["name"], subnet.fields["network"]}:
            peered = any(map(_needs_peering, modules)) and all(m.kind != "private-service-access" for m in modules)
            yield Named("subnetwork", subnet.project, subnet.fields | {"peered": peered, "home": home})
    yield from _images(module, home)
    yield from _storage(module, home)
    yield from _reservations(module, home)
    yield from _templates(module, home, modules)
    if secret := re.match(r"projects/([^/]+)/secrets/([^/]+)", text_of(module.inputs.get("cloudsql"), "password")):
        yield Named("secret", secret[1], {"name": secret[2]})
    email = text_of(module.inputs, "service_account_email", "service_account")
    email = email or text_of(module.inputs.get("service_account"), "email")
    if (found := re.fullmatch(r"(.+)@(.+)\.iam\.gserviceaccount\.com", email)) and found[1] not in own:
        buckets = [one.fields["name"] for each in modules for one in _storage(each, home) if one.kind == "bucket"]
        roles = NODE_ROLES + CONTROLLER_ROLES * module.kind.endswith("-controller")
        yield Named("account", home, {"email": email, "roles": roles, "buckets": buckets})


def _made_by(modules: list[Module]) -> set[str]:
    """The names of the networks, subnetworks and accounts that the blueprint makes itself."""
    names = set()
    for module in modules:
        deployment = text_of(module.inputs, "deployment_name").replace("_", "-")
        if module.kind in NETWORK_MAKERS:
            names.add(text_of(module.inputs, "network_name") or f"{deployment}-net")
            names.add(text_of(module.inputs, "subnetwork_name") or f"{deployment}-primary-subnet")
            names |= {text_of(record, "subnet_name") for record in records_in(module.inputs.get("subnetworks"))}
        elif module.kind == "service-account":
            names.add(f"{deployment}-{text_of(module.inputs, 'name')}")
    return names - {""}


def _needs_peering(module: Module) -> bool:
    return module.kind == "managed-lustre" or module.settings.get("connect_mode") == "PRIVATE_SERVICE_ACCESS"


def _subnetworks(module: Module, home: str) -> Iterator[Named]:
    inputs, region = module.inputs, text_of(module.inputs, "region") or region_of(text_of(module.inputs, "zone"))
    network = last_part(text_of(inputs, "network_name" if module.kind == "pre-existing-vpc" else "network_self_link"))
    name = last_part(text_of(inputs, "subnetwork_name"))
    if module.kind == "pre-existing-vpc" and region:
        network = network or "default"
        yield Named("subnetwork", home, {"name": name or network, "region": region, "network": network})
    elif module.kind == "pre-existing-subnetwork" and name and region:
        project = text_of(inputs, "project") or home
        yield Named("subnetwork", project, {"name": name, "region": region, "network": name})
    for record in [inputs, *records_in(inputs.get("additional_networks"))]:
        if link := re.search(SUBNET_LINK, text_of(record, "subnetwork_self_link", "subnetwork")):
            holder = (network if record is inputs else last_part(text_of(record, "network"))) or link[3]
            yield Named("subnetwork", link[1], {"name": link[3], "region": link[2], "network": holder})


def _images(module: Module, home: str) -> Iterator[Named]:
    inputs, image = module.inputs, module.inputs.get("instance_image")
    kind = machine_type(text_of(inputs, "machine_type"))
    for project, family, name in (
        (text_of(image, "project"), text_of(image, "family"), text_of(image, "name")),
        tuple(text_of(module.settings, f"source_image{part}") for part in ("_project", "_family", "")),
    ):
        if link := re.search(IMAGE_LINK, name or family):
            project, family, name = (link[1], link[3], "") if link[2] else (link[1], "", link[3])
        project = project.removeprefix("projects/").partition("/")[0]
        if (name or family) and not (project in images.PUBLIC and re.fullmatch(RETIRED, name or family)):
            fields = {"name": name, "family": family, "architecture": kind and kind.architecture, "home": home}
            yield Named("image", project or home, fields)


def _storage(module: Module, home: str) -> Iterator[Named]:
    records = [module.inputs] if module.kind == "pre-existing-network-storage" else []
    for key in ("network_storage", "login_network_storage"):
        records += records_in(module.inputs.get(key))
    for record in records:
        kind, path = text_of(record, "fs_type") or "nfs", text_of(record, "remote_mount")
        address = text_of(record, "server_ip").partition("@")[0]
        if path and kind == "gcsfuse":
            yield Named("bucket", home, {"name": path.removeprefix("gs://").partition("/")[0]})
        elif path and re.fullmatch(r"\d+(\.\d+){3}", address):
            yield Named("share", home, {"address": address, "path": "/" + path.lstrip("/"), "lustre": "lustre" in kind})


def _reservations(module: Module, home: str) -> Iterator[Named]:
    inputs = module.inputs
    found = re.search(r"(?:projects/([^/]+)/reservations/)?([^/]+)$", text_of(inputs, "reservation_name"))
    if found and module.kind.endswith(("-nodeset", "-node-group")) and (zone := text_of(inputs, "zone")):
        counts = [text_of(inputs, "node_count_static") or "0", text_of(inputs, "node_count_dynamic_max") or "10"]
        kind = text_of(inputs, "machine_type") or "c2-standard-60"
        count = max(sum(int(count) for count in counts if count.isdecimal()), 1)
        yield Named("reservation", found[1] or home, {"name": found[2], "zone": zone, "kind": kind, "count": count})


def _templates(module: Module, home: str, modules: list[Module]) -> Iterator[Named]:
    if link := re.fullmatch(TEMPLATE_LINK, text_of(module.inputs, "instance_template")):
        subnets = (one for each in modules if each.kind.startswith("pre-") for one in _subnetworks(each, home))
        place = next(
            subnets, Named("subnetwork", home, {"region": text_of(module.inputs, "region"), "name": "default"})
        )
        subnet = "regions/{region}/subnetworks/{name}".format_map(place.fields)
        fields = {"name": link[2], "subnet": f"projects/{place.project}/{subnet}" if place.project else subnet}
        kind = text_of(module.inputs, "machine_type") or "n2-standard-2"
        yield Named("template", link[1] or home, fields | {"kind": kind})


class Owner:
    """Sets things up in one project. `home` is the project of the cluster that will use them."""

    def __init__(self, world: World, project: str) -> None:
        self._world, self._planter = world, Planter(world, project)
        self._plant, self._project = self._planter.plant, self._planter.project.id

    def _lacks(self, path: str) -> bool:
        return not self._world.find(f"projects/{self._project}/{path}")

    def _share_with(self, home: str, role: str) -> None:
        """With everyone, since the cluster's accounts have no names yet."""
        if home != self._project:
            self._plant("binding", role=role, member="allAuthenticatedUsers")

    def secret(self, name: str) -> None:
        assume_secret(self._world, self._project, name)

    def subnetwork(self, name: str, region: str, network: str, peered: bool, home: str) -> None:
        holder, path = f"global/networks/{network}", f"regions/{region}/subnetworks/{name}"
        if self._lacks(path):
            self._network(network)
            taken = ranges_in(self._world, self._world.at(f"projects/{self._project}/{holder}"))
            start = len(self._world.table(self._project, "subnetworks"))  # so that two interfaces' ranges differ
            free = [one for one in SUBNET_BLOCKS[start:] if not any(map(one.overlaps, taken))]
            self._plant("subnetwork", name=name, region=region, network=network, ipCidrRange=str(free[0]))
        subnet = self._world.at(f"projects/{self._project}/{path}")
        if subnet.origin == "google":
            subnet.body["privateIpGoogleAccess"] = True  # the Toolkit's nodes need it too
        if peered and not self._lacks(holder) and f"projects/{self._project}/{holder}" not in self._world.connections:
            block = {"addressType": "INTERNAL", "purpose": "VPC_PEERING", "prefixLength": 16}
            self._plant("globalAddress", name=f"{network}-services", network=network, **block)
            self._plant("connection", network=network, ranges=[f"{network}-services"])
        self._share_with(home or self._project, "roles/compute.networkUser")

    def _network(self, name: str) -> None:
        if self._lacks(f"global/networks/{name}"):
            self._plant("network", name=name)
            ssh = [{"IPProtocol": "tcp", "ports": ["22"]}]
            self._plant("firewall", name=f"{name[:54]}-ssh", network=name, allowed=ssh)
        if self._lacks(f"global/firewalls/{name[:54]}-internal"):
            inside = {"sourceRanges": [str(SUBNET_SPACE)], "allowed": [{"IPProtocol": "all"}]}
            self._plant("firewall", name=f"{name[:54]}-internal", network=name, **inside)

    def image(self, name: str, family: str, architecture: str | None, home: str) -> None:
        key, wanted = ("name", name) if name else ("family", family)
        if all(one.body.get(key) != wanted for one in self._world.table(self._project, "images").values()):
            known = {"family": family, "architecture": architecture}
            self._plant("image", name=name, **{field: value for field, value in known.items() if value})
        if self._project not in images.PUBLIC:
            self._share_with(home, "roles/compute.imageUser")

    def bucket(self, name: str) -> None:
        if name not in self._world.buckets:
            self._plant("bucket", name=name)

    def share(self, address: str, path: str, lustre: bool) -> None:
        if all((one.address, one.export) != (address, path) for one in self._world.file_systems.values()):
            self._plant("nfs", address=address, path=path, lustre=lustre)

    def reservation(self, name: str, zone: str, kind: str, count: int) -> None:
        if self._lacks(f"zones/{zone}/reservations/{name}"):
            reserved = {"count": str(count), "instanceProperties": {"machineType": kind}}
            self._plant("reservation", name=name, zone=zone, specificReservation=reserved)

    def template(self, name: str, subnet: str, kind: str) -> None:
        if self._lacks(f"global/instanceTemplates/{name}"):
            disk = {"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": IMAGE}}
            account = {"email": self._planter.project.default_account, "scopes": [CLOUD_PLATFORM]}
            properties = {"disks": [disk], "networkInterfaces": [{"subnetwork": subnet}], "serviceAccounts": [account]}
            self._plant("instanceTemplate", name=name, properties=properties | {"machineType": kind})

    def account(self, email: str, roles: list[str], buckets: list[str]) -> None:
        self._plant("serviceAccount", name=email, roles=roles)
        for name in buckets:
            self.bucket(name)
            self._plant("binding", role="roles/storage.objectUser", member=f"serviceAccount:{email}", bucket=name)
