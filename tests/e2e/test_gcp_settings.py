"""A setting that docs/keys.md calls supported on gcp has its effect in what the cloud holds, or on a node."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import gcp_effects as effects
import pytest
from corpus import rows
from gcp_effects import holds
from gcp_rig import COMPUTE, PROJECT, REGION, ZONE
from rig import ROOT, Cluster, eventually

SMALL, BOOTING = "n2-standard-2", "c2-standard-4"
VARS = {"project_id": PROJECT, "region": REGION, "zone": ZONE}
DEFAULT_NETWORK = {"subnetwork_self_link": "default"}


def reference(heading):
    """The names in the first column of settings, by module."""
    section = (ROOT / "docs/keys.md").read_text().split(f"### On `{heading}`")[1].split("\n#")[0]
    cells = [line.split("|") for line in section.splitlines() if line.startswith("| `")]
    return {row[1].strip(" `"): set(re.findall(r"(?:^|,) `?(\w+)", row[2])) for row in cells}


SUPPORTED, ON_ANY_PROVIDER = reference("gcp"), reference("local")


def slurm(version, kind):
    [path] = [path for path in SUPPORTED if path.endswith(f"-{version}-{kind}")]
    return path


def those_for(table, *paths):
    known = set().union(*(SUPPORTED[path] for path in paths))
    return [each for each in table if each.settings.keys() <= known]


def part(name, path, use=(), /, **settings):
    """A setting may name its own module as {id}."""
    filled = json.loads(json.dumps(settings).replace("{id}", name))
    return {"id": name, "source": f"modules/{path}", "use": list(use), "settings": filled}


def queue(version, name, use=(), **settings):
    """A partition `name` with one static node. In v5, the partition has some of the settings."""
    counts = {"machine_type": SMALL, "node_count_static": 1, "node_count_dynamic_max": 0}
    nodes, partition = slurm(version, "node-group" if version == "v5" else "nodeset"), slurm(version, "partition")
    settings = counts | ({} if use else DEFAULT_NETWORK) | settings
    own = {key: value for key, value in settings.items() if key in SUPPORTED[nodes]}
    rest = {key: value for key, value in settings.items() if key not in own}
    return [
        part(f"{name}n", nodes, use, **own),
        part(f"{name}-queue", partition, [f"{name}n"], partition_name=name, exclusive=False, **rest),
    ]


def blueprint(*modules, version="v6", name="lab", use=(), **head):
    used = [each["id"] for each in modules if each["source"].endswith(("-partition", "v6-login"))]
    controller = part("ctl", slurm(version, "controller"), [*used, *use], **(DEFAULT_NETWORK | head))
    return {
        "blueprint_name": "lab",
        "vars": VARS | {"deployment_name": name, "project_id": head.get("project_id", PROJECT)},
        "deployment_groups": [{"group": "all", "modules": [*modules, controller]}],
    }


IDLE = {"node_count_static": 0, "node_count_dynamic_max": 1}


def plant(google):
    """What the settings name."""
    google.plant("network", name="old")
    google.plant("subnetwork", name="old-subnet", network="old", region=REGION)
    google.plant("network", name="automatic", autoCreateSubnetworks=True)
    google.plant("binding", "host-project", role="roles/compute.networkUser", member="allAuthenticatedUsers")
    google.plant("image", family="mine")
    google.plant("serviceAccount", name=effects.ACCOUNT)
    reserved = {"count": "9", "instanceProperties": {"machineType": SMALL}}
    google.plant("reservation", name="held", zone=ZONE, specificReservation=reserved)
    image = "projects/schedmd-slurm-public/global/images/family/slurm-gcp-6-12-hpc-rocky-linux-8"
    properties = {
        "machineType": SMALL,
        "disks": [{"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": image}}],
        "networkInterfaces": [{"network": "global/networks/default"}],
        "scheduling": {"onHostMaintenance": "TERMINATE"},
        "tags": {"items": ["from-template"]},
    }
    google.plant("instanceTemplate", name="mine", properties=properties)
    google.operator.write("slurm.conf.tpl", "MaxJobCount=4321\n")


def up(google, file):
    name = file["vars"]["deployment_name"]
    result = google.operator.ask("up", google.operator.write(f"{name}.yaml", file), "--no-wait", status=None)
    assert result["ok"], [each for each in result["findings"] if each["severity"] != "note"]


def fetch(google, link):
    return google.api("GET", re.sub(r"^(.*?/)?projects/", "compute/beta/projects/", link, count=1))


def listed(google, path, key="items"):
    page = google.api("GET", path)
    assert "nextPageToken" not in page
    items = page.get(key, [])
    kind = path.rpartition("/")[2]
    return [each for scope in items.values() for each in scope.get(kind, [])] if isinstance(items, dict) else items


def objects(google, bucket):
    names = [each["name"] for each in listed(google, f"storage/v1/b/{bucket}/o") if int(each["size"]) < 1 << 20]
    paths = [f"storage/v1/b/{bucket}/o/{quote(name, safe='')}?alt=media" for name in names]
    return [google.request("GET", path, None, {"Authorization": "Bearer testing"})[2].decode() for path in paths]


def machines(google):
    """Each VM, with what the API takes in but never shows."""
    found = google.instances()
    made = [
        call for call in google.control("GET", "calls?wire=1") if re.search(r"nstances\.(bulkI|i)nsert", call["action"])
    ]
    requests = [json.loads(call["request"]["body"]) for call in made]
    for vm in found:
        request = next(
            each for each in requests if vm["name"] in (each.get("name"), *each.get("perInstanceProperties", {}))
        )
        template = request.get("sourceInstanceTemplate")
        asked = fetch(google, template)["properties"] if template else request | request.get("params", {})
        policies = [fetch(google, link) for link in vm["resource"].get("resourcePolicies", [])]
        vm |= {"request": request, "asked": asked, "policy": policies[0] if policies else None}
    return found


def nodes(google, role, count):
    """The controller launches them. They are known by the label `case`."""

    def launched():
        return len(google.instances(slurm_instance_role=role)) >= count

    try:
        eventually(f"{count} {role} nodes are launched", launched)
    except AssertionError as overdue:
        overdue.add_note(google.operator.run("status", "lab", status=None).stdout[-3000:])
        overdue.add_note(str({(call["action"], call["error"]) for call in google.calls() if call["error"]}))
        raise
    return {vm["labels"]["case"]: vm for vm in machines(google) if vm["labels"].get("slurm_instance_role") == role}


def cases(table, prefix="m"):
    """An id and settings for each effect, after those of a plain module."""
    return [(f"{prefix}{index}", settings) for index, settings in enumerate([{}, *(each.settings for each in table)])]


def marked(name, settings):
    return settings | {"labels": settings.get("labels", {}) | {"case": name}}


def compare(table, seen, prefix="m"):
    """Each effect shows where its setting is, and not in the plain module."""
    plain, *changed = [seen(name) for name, _ in cases(table, prefix)]
    assert [each.setting for each in table if holds(plain, each.seen)] == [], "these would pass without the setting"
    missing = {each.setting: found for each, found in zip(table, changed, strict=True) if not holds(found, each.seen)}
    assert not missing, f"{list(missing)} had no effect: {json.dumps(next(iter(missing.values())))[:6000]}"


def compute_effects(version):
    modules = ("node-group", "partition") if version == "v5" else ("nodeset",)
    return those_for(effects.MACHINE + effects.COMPUTE_NODE, *(slurm(version, each) for each in modules))


def login_effects(version):
    return those_for(effects.MACHINE + effects.LOGIN_NODE, slurm(version, "login"))


def head_effects(version):
    return those_for(effects.MACHINE + effects.HEAD_NODE, slurm(version, "controller"))


@pytest.mark.parametrize("version", ["v5", "v6"])
def test_settings_of_compute_and_login_nodes(google, version):
    plant(google)
    google.configure(booting_types=[BOOTING])
    computes, logins = cases(compute_effects(version)), cases(login_effects(version), "l")
    modules = [each for name, settings in computes for each in queue(version, name, **marked(name, settings))]
    for name, settings in logins:
        own = {"machine_type": SMALL, **DEFAULT_NETWORK, **marked(name, settings)}
        modules.append(part(name, slurm(version, "login"), ["ctl"] * (version == "v5"), **own))
    public = {"disable_controller_public_ips": False}
    up(google, blueprint(*modules, version=version, machine_type=BOOTING, **public))
    compare(compute_effects(version), nodes(google, "compute", len(computes)).get)
    compare(login_effects(version), nodes(google, "login", len(logins)).get, "l")


@pytest.mark.parametrize("version", ["v5", "v6"])
def test_settings_of_the_controller(paper_google, version):
    google = paper_google
    plant(google)
    idle = queue(version, "q", **IDLE)
    files = [
        blueprint(*idle, version=version, name=name, **{"machine_type": SMALL, **settings})
        for name, settings in cases(head_effects(version))
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda file: up(google, file), files))
    heads = {vm["labels"]["ghpc_deployment"]: vm for vm in machines(google)}

    def seen(name):
        buckets = listed(google, f"storage/v1/b?project={heads[name]['project']}")
        [bucket] = [each for each in buckets if each["labels"]["ghpc_deployment"] == name]
        return heads[name] | {"bucket": bucket, "stored": "".join(objects(google, bucket["name"]))}

    compare(head_effects(version), seen)


# For each module, what keeps its resources apart from another's.
NETWORKS = {
    "network/vpc": {"network_name": "{id}", "subnetwork_name": "{id}"},
    "network/multivpc": {"network_name_prefix": "{id}", "network_count": 1},
    "network/gpu-rdma-vpc": {
        "network_name": "{id}",
        "network_profile": effects.PROFILE,
        "subnetworks_template": {"count": 1, "name_prefix": "{id}"},
    },
}


def network_effects(path):
    return those_for([*effects.NETWORK, effects.routing("REGIONAL" if path == "network/vpc" else "GLOBAL")], path)


@pytest.mark.parametrize("path", NETWORKS)
def test_settings_of_new_networks(paper_google, path):
    google, table = paper_google, network_effects(path)
    modules = [part(name, path, **(NETWORKS[path] | settings)) for name, settings in cases(table)]
    up(google, blueprint(*modules, *queue("v6", "q", **IDLE)))
    places = ["global/networks", "global/firewalls", "aggregated/subnetworks", "aggregated/routers"]
    held = {place.partition("/")[2]: listed(google, f"{COMPUTE}/{place}") for place in places}

    def seen(name):
        [settings] = [each["settings"] for each in modules if each["id"] == name]
        stem = settings.get("network_name") or settings.get("network_name_prefix") or settings["deployment_name"]
        is_own = re.compile(rf"/networks/{stem}(-\w+)?$").search
        own = {kind: [each for each in held[kind] if is_own(each.get("network", each["selfLink"]))] for kind in held}
        assert own["networks"], name
        return own | {
            "rules": {each["name"].partition("-fw-allow-")[2]: True for each in own["firewalls"]},
            "nat_addresses": sum(len(nat["natIps"]) for router in own["routers"] for nat in router["nats"]),
        }

    compare(table, seen)


EXISTING = {"network/pre-existing-vpc": {}, "network/pre-existing-subnetwork": {"subnetwork_name": "default"}}
MORE_INTERFACES = {
    "network/vpc": "instance_additional_networks",
    "network/multivpc": "additional_networks",
    "network/gpu-rdma-vpc": "subnetwork_interfaces",
}


def test_what_networks_hand_to_the_machines_that_use_them(paper_google):
    google = paper_google
    plant(google)
    tables = {path: those_for(effects.EXISTING_NETWORK, path) for path in EXISTING}
    tables |= {path: those_for(effects.USER_OF_NETWORK, path) for path in MORE_INTERFACES}
    modules = []
    for prefix, (path, table) in zip("abcde", tables.items(), strict=True):
        for name, settings in cases(table, prefix):
            modules.append(part(name, path, **((EXISTING | NETWORKS)[path] | settings)))
            own = IDLE | {"tags": [name]}
            if path in MORE_INTERFACES:
                modules += queue("v6", name, additional_networks=f"$({name}.{MORE_INTERFACES[path]})", **own)
            else:
                modules += queue("v6", name, [name], zone=f"{settings.get('region', REGION)}-a", **own)
    up(google, blueprint(*modules))
    templates = [each["properties"] for each in listed(google, f"{COMPUTE}/global/instanceTemplates")]

    def seen(name):
        [template] = [each for each in templates if name in each["tags"]["items"]]
        return {"resource": template}

    for prefix, table in zip("abcde", tables.values(), strict=True):
        compare(table, seen, prefix)


def test_settings_of_firewall_rules_peerings_and_accounts(paper_google):
    google = paper_google
    plant(google)
    rule = {"name": "{id}", "ranges": ["192.0.2.0/24"], "allow": [{"protocol": "icmp"}]}
    modules = [
        part(name, "network/firewall-rules", **({"ingress_rules": [rule], **DEFAULT_NETWORK} | settings))
        for name, settings in cases(effects.FIREWALL_RULES, "f")
    ]
    networks = {name: settings.get("network_id", name) for name, settings in cases(effects.PEERING, "p")}
    for name, settings in cases(effects.PEERING, "p"):
        google.plant("network", name=name)
        modules.append(part(name, "network/private-service-access", **({"network_id": name} | settings)))
    for name, settings in cases(effects.SERVICE_ACCOUNT, "robot"):
        modules.append(part(name, "project/service-account", **({"name": name, "project_roles": []} | settings)))
    up(google, blueprint(*modules, *queue("v6", "q", **IDLE)))

    def peering(name):
        connections = "servicenetworking/v1/services/servicenetworking.googleapis.com/connections"
        number = google.api("GET", f"cloudresourcemanager/v1/projects/{PROJECT}")["projectNumber"]
        network = f"projects/{number}/global/networks/{networks[name]}"
        [connection] = google.api("GET", connections, network=network)["connections"]
        return google.api("GET", f"{COMPUTE}/global/addresses/{connection['reservedPeeringRanges'][0]}")

    def account(name):
        accounts = listed(google, f"iam/v1/projects/{PROJECT}/serviceAccounts", "accounts")
        [found] = [each for each in accounts if name in each["email"]]
        bindings = google.api("POST", f"cloudresourcemanager/v1/projects/{PROJECT}:getIamPolicy", {})["bindings"]
        return found | {
            "roles": [each["role"] for each in bindings if f"serviceAccount:{found['email']}" in each["members"]]
        }

    compare(
        effects.FIREWALL_RULES,
        lambda name: {"firewalls": [google.api("GET", f"{COMPUTE}/global/firewalls/{name}")]},
        "f",
    )
    compare(effects.PEERING, peering, "p")
    compare(effects.SERVICE_ACCOUNT, account, "robot")


def test_the_apis_that_a_blueprint_lists_must_be_enabled(paper_google):
    paper_google.configure(disabled_apis=["pubsub.googleapis.com"])
    apis = part("apis", "project/service-enablement", gcp_service_list=["pubsub.googleapis.com"])
    path = paper_google.operator.write("lab.yaml", blueprint(apis, *queue("v6", "q", **IDLE)))
    findings = paper_google.operator.ask("check", path, "--online", status=1)["findings"]
    assert any("pubsub.googleapis.com" in each["message"] for each in findings if each["severity"] == "error")


PEERED = {"network_id": "default", "network_self_link": "default", "private_vpc_connection_peering": "peering"}
STORES = {
    "file-system/filestore": (effects.FILESTORE, {"network_id": "default"}),
    "file-system/managed-lustre": (effects.LUSTRE, {"name": "{id}", "remote_mount": "lustre", **PEERED}),
    "file-system/cloud-storage-bucket": (effects.BUCKET, {"name_prefix": "{id}"}),
    "file-system/nfs-server": (effects.NFS_SERVER, DEFAULT_NETWORK),
}


def test_settings_of_storage(paper_google):
    google = paper_google
    plant(google)
    modules = [part(f"to-{name}", "network/private-service-access", network_id=name) for name in ("default", "old")]
    for prefix, (path, (table, usual)) in zip("flbn", STORES.items(), strict=True):
        modules += [part(name, path, **marked(name, usual | settings)) for name, settings in cases(table, prefix)]
    up(google, blueprint(*modules, *queue("v6", "q", **IDLE)))
    held = google.instances()
    for service in ("file", "lustre"):
        held += listed(google, f"{service}/v1/projects/{PROJECT}/locations/-/instances", "instances")
    for bucket in listed(google, f"storage/v1/b?project={PROJECT}"):
        held.append(
            bucket
            | {
                "bindings": google.api("GET", f"storage/v1/b/{bucket['name']}/iam", optionsRequestedPolicyVersion=3)[
                    "bindings"
                ]
            }
        )
    for prefix, (table, _) in zip("flbn", STORES.values(), strict=True):
        compare(table, {each["labels"].get("case"): each for each in held}.get, prefix)


def test_settings_that_install_software(paper_google):
    google, modules = paper_google, []
    for name, settings in cases(effects.INSTALLER):
        mark = {"type": "data", "destination": f"/mark-of-{name}.txt", "content": "x"}
        modules.append(
            part(name, "scripts/startup-script", **(settings | {"runners": [*settings.get("runners", []), mark]}))
        )
        modules += queue("v6", name, startup_script=f"$({name}.startup_script)", **IDLE)
    up(google, blueprint(*modules))
    [bucket] = listed(google, f"storage/v1/b?project={PROJECT}")
    stored = objects(google, bucket["name"])
    compare(effects.INSTALLER, lambda name: {"script": next(each for each in stored if f"/mark-of-{name}.txt" in each)})


SETUP = {
    "http_proxy": "http://proxy.invalid:3128",
    "http_no_proxy": "inner.invalid",
    "set_ofi_cloud_rdma_tunables": True,
    "managed_lustre": {"enabled": True, "port": 6988},
    "configure_ssh_host_patterns": ["lab-*"],
}
OLD_SERVER = {"server_ip": "10.9.0.2", "remote_mount": "/export", "mount_options": "ro"}
MOUNTED = {path: {"mount_options": "ro"} for path in STORES if "mount_options" in SUPPORTED[path]}


def test_settings_that_show_on_a_node(google):
    google.plant("nfs", address=OLD_SERVER["server_ip"], path=OLD_SERVER["remote_mount"])
    modules = [
        part("peering", "network/private-service-access", network_id="default"),
        part("old", "file-system/pre-existing-network-storage", local_mount="/old", **OLD_SERVER),
        part("late", "file-system/filestore", local_mount="/late", network_id="default"),
        part("setup", "scripts/startup-script", **SETUP),
        part("mounting", "scripts/startup-script", runners=["$(late.mount_runner)"]),
    ]
    names = [f"s{index}" for index in range(len(MOUNTED))]
    for name, (path, settings) in zip(names, MOUNTED.items(), strict=True):
        modules.append(part(name, path, local_mount=f"/{name}", **STORES[path][1], **settings))
    file = blueprint(
        *modules,
        *queue("v6", "q", **IDLE),
        use=["old", "setup", *names],
        enable_controller_public_ips=True,
        slurm_conf_tpl=f"../modules/{slurm('v6', 'controller')}/etc/htc-slurm.conf.tpl",
        metadata={"startup-script": "$(mounting.startup_script)"},
    )
    up(google, file)
    cluster = Cluster(google.operator, "lab")
    eventually("the head has booted", lambda: cluster.status()["state"] != "creating")
    assert (cluster.status()["state"], cluster.status()["findings"]) == ("ready", [])
    options = dict(line.split() for line in cluster.sh("findmnt -rn -o TARGET,VFS-OPTIONS").splitlines())
    assert {name: options[f"/{name}"][:2] for name in ("late", "old", *names)} == {"late": "rw"} | dict.fromkeys(
        ["old", *names], "ro"
    )
    shown = cluster.sh("bash -lc 'echo $https_proxy $no_proxy $FI_PROVIDER'; cat /etc/modprobe.d/lnet.conf")
    assert shown == "http://proxy.invalid:3128 inner.invalid verbs;ofi_rxm\noptions lnet accept_port=6988"
    assert cluster.sh("scontrol show config | grep ^MaxJobCount").split()[-1] == "500000"
    assert "stricthostkeychecking false" in cluster.sh("ssh -G lab-anything")


def test_every_supported_setting_is_tried_above():
    """Those that a local cluster honours too are Slurm's business, and the readers' tests change each in turn."""
    tables = {slurm(version, "login"): login_effects(version) for version in ("v5", "v6")}
    tables |= {slurm(version, "controller"): head_effects(version) for version in ("v5", "v6")}
    tables |= dict.fromkeys([slurm("v5", "node-group"), slurm("v5", "partition")], compute_effects("v5"))
    tables |= {path: network_effects(path) + those_for(effects.USER_OF_NETWORK, path) for path in NETWORKS}
    tables |= {path: those_for(effects.EXISTING_NETWORK, path) for path in EXISTING}
    tables |= {path: table for path, (table, _) in STORES.items()}
    tables |= {
        slurm("v6", "nodeset"): compute_effects("v6"),
        "network/firewall-rules": effects.FIREWALL_RULES,
        "network/private-service-access": effects.PEERING,
        "project/service-account": effects.SERVICE_ACCOUNT,
        "scripts/startup-script": effects.INSTALLER,
    }
    elsewhere = MOUNTED | {
        "scripts/startup-script": SETUP,
        "file-system/pre-existing-network-storage": OLD_SERVER,
        "project/service-enablement": {"gcp_service_list"},
    }
    untried = {
        path: names
        - ON_ANY_PROVIDER[path]
        - {each.setting for each in tables.get(path, [])}
        - set(elsewhere.get(path, ()))
        for path, names in SUPPORTED.items()
    }
    assert sum(map(len, SUPPORTED.values())) > 300
    assert {path: names for path, names in untried.items() if names} == {}


def test_four_in_five_published_blueprints_lose_nothing_of_their_cluster(operator, shared):
    """Modules outside the cluster, such as Spack and Packer, do not count, nor does a runner that one gives."""
    outside = re.compile(r"neap does not implement the module|\S+\.runners depends on the output (spack|ramble)_runner")
    lacking = {}
    blueprints = rows("toolkit/expected.tsv")
    for row in blueprints:
        flags = ["--provider", "gcp", "--vars", ",".join(row["vars"].split())]
        findings = operator.ask("check", shared / "toolkit/corpus" / row["file"], *flags)["findings"]
        messages = [each["message"] for each in findings if each["code"] == "unsupported"]
        lacking[row["file"]] = [message for message in messages if not outside.match(message)]
    lacking = {file: messages for file, messages in lacking.items() if messages}
    assert len(lacking) <= 0.2 * len(blueprints), lacking
