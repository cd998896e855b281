"""For each setting of a blueprint, a value and what Google then holds. test_gcp_settings.py tries them."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from gcp_rig import PROJECT
from rig import Document

ABSENT = None


@dataclass(frozen=True)
class Effect:
    setting: str
    value: object
    seen: Document
    beside: Document = field(default_factory=dict)  # settings without which it has none

    @property
    def settings(self) -> Document:
        return {**self.beside, self.setting: self.value}


def holds(actual: Any, wanted: Any) -> bool:
    """`actual` may have more keys and items. Wanted text is a shell pattern, and a wanted None is false or absent."""
    if isinstance(wanted, dict):
        found = actual if isinstance(actual, dict) else {}
        return all(holds(found.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return all(any(holds(item, each) for item in actual or []) for each in wanted)
    if isinstance(wanted, str):
        return isinstance(actual, str) and fnmatchcase(actual, wanted)
    return not actual if wanted is ABSENT else bool(actual == wanted)


def vm(**fields: object) -> Document:
    return {"resource": fields}


def interface(**fields: object) -> Document:
    return vm(networkInterfaces=[fields])


def disk(**fields: object) -> Document:
    return {"disks": [fields]}


def firewall(**fields: object) -> Document:
    return {"firewalls": [fields]}


def opens(port: str, **fields: object) -> Document:
    return firewall(allowed=[{"IPProtocol": "tcp", "ports": [port]}], **fields)


KEY = f"projects/{PROJECT}/locations/us-central1/keyRings/ring/cryptoKeys/key"
ACCOUNT = f"my-account@{PROJECT}.iam.gserviceaccount.com"
TAGS = {"tagKeys/1": "tagValues/2"}
SCOPES = ["cloud-platform", "bigquery"]
PUBLIC = interface(accessConfigs=[{"type": "ONE_TO_ONE_NAT"}])
TWO_THREADS = vm(advancedMachineFeatures={"threadsPerCore": ABSENT})
T4 = {"type": "nvidia-tesla-t4", "count": 2}
TWO_T4 = vm(guestAccelerators=[{"acceleratorType": "*/nvidia-tesla-t4", "acceleratorCount": 2}])
N1, N2D = {"machine_type": "n1-standard-8"}, {"machine_type": "n2d-standard-2"}
EUROPE = {"zone": "europe-west4-a"}
OTHER_ZONES = {"zones": ["us-central1-b"]}
OWN_IMAGE = disk(sourceImage=f"*/{PROJECT}/global/images/mine-v1")
OWN_SUBNETWORK = interface(subnetwork="*/subnetworks/old-subnet")

# A VM as the fake lists it, with the request that made it and the template and placement policy that it has.
MACHINE = [
    Effect("machine_type", "n2-highmem-4", {"type": "n2-highmem-4"}),
    Effect("zone", "us-central1-f", {"zone": "us-central1-f"}),
    Effect("region", "europe-west4", interface(subnetwork="*/europe-west4/subnetworks/default"), EUROPE),
    Effect(
        "zones",
        ["us-central1-b"],
        {"request": {"locationPolicy": {"locations": {"zones/us-central1-b": {"preference": "ALLOW"}}}}},
        {"enable_placement": False},
    ),
    Effect(
        "zone_target_shape",
        "BALANCED",
        {"request": {"locationPolicy": {"targetShape": "BALANCED"}}},
        OTHER_ZONES | {"enable_placement": False},
    ),
    Effect("enable_placement", False, {"policy": ABSENT}),
    Effect("placement_max_distance", 2, {"policy": {"groupPlacementPolicy": {"maxDistance": 2}}}),
    Effect("instance_image", {"project": PROJECT, "family": "mine"}, OWN_IMAGE),
    Effect("source_image", "slurm-gcp-6-9-hpc-rocky-linux-8-v20260101", disk(sourceImage="*/slurm-gcp-6-9-*")),
    Effect("source_image_family", "slurm-gcp-6-12-debian-12", disk(sourceImage="*/slurm-gcp-6-12-debian-12-*")),
    Effect("source_image_project", PROJECT, OWN_IMAGE, {"source_image_family": "mine"}),
    Effect("instance_template", "mine", vm(tags={"items": ["from-template"]})),
    Effect("instance_properties", {"minCpuPlatform": "Intel Ice Lake"}, vm(minCpuPlatform="Intel Ice Lake")),
    Effect("min_cpu_platform", "Intel Ice Lake", vm(minCpuPlatform="Intel Ice Lake")),
    Effect("enable_smt", True, TWO_THREADS),
    Effect("disable_smt", False, TWO_THREADS),
    Effect(
        "advanced_machine_features",
        {"threads_per_core": 1, "enable_nested_virtualization": True},
        vm(advancedMachineFeatures={"threadsPerCore": 1, "enableNestedVirtualization": True}),
    ),
    Effect("guest_accelerator", [T4], TWO_T4, N1),
    Effect("gpu", T4, TWO_T4, N1),
    Effect("disk_type", "pd-balanced", disk(type="*/pd-balanced")),
    Effect("disk_size_gb", 77, disk(sizeGb="77")),
    Effect("disk_labels", {"use": "boot"}, disk(labels={"use": "boot"})),
    Effect("disk_auto_delete", False, vm(disks=[{"boot": True, "autoDelete": False}])),
    Effect("disk_encryption_key", KEY, disk(diskEncryptionKey={"kmsKeyName": f"{KEY}*"})),
    Effect(
        "disk_encryption_key_service_account",
        ACCOUNT,
        disk(diskEncryptionKey={"kmsKeyServiceAccount": ACCOUNT}),
        {"disk_encryption_key": KEY},
    ),
    Effect(
        "disk_resource_manager_tags", TAGS, {"asked": {"disks": [{"initializeParams": {"resourceManagerTags": TAGS}}]}}
    ),
    Effect(
        "additional_disks",
        [{"device_name": "more", "disk_size_gb": 33}, {"device_name": "fast", "disk_type": "local-ssd"}],
        disk(sizeGb="33") | vm(disks=[{"deviceName": "more"}, {"type": "SCRATCH"}]),
    ),
    Effect("subnetwork_self_link", "old-subnet", OWN_SUBNETWORK),
    Effect("subnetwork_project", "host-project", interface(subnetwork="*/projects/host-project/*")),
    Effect("network_self_link", "automatic", interface(network="*/automatic"), {"subnetwork_self_link": None}),
    Effect(
        "additional_networks",
        [{"subnetwork": "old-subnet", "nic_type": "GVNIC", "queue_count": 1}],
        interface(subnetwork="*/old-subnet", nicType="GVNIC", queueCount=1),
    ),
    Effect(
        "bandwidth_tier",
        "tier_1_enabled",
        vm(networkPerformanceConfig={"totalEgressBandwidthTier": "TIER_1"}, networkInterfaces=[{"nicType": "GVNIC"}]),
        {"machine_type": "n2-standard-32"},
    ),
    Effect("access_config", [{"network_tier": "STANDARD"}], interface(accessConfigs=[{"networkTier": "STANDARD"}])),
    *(Effect(f"enable_{whose}public_ips", True, PUBLIC) for whose in ("", "login_", "controller_")),
    *(Effect(f"disable_{whose}public_ips", False, PUBLIC) for whose in ("", "login_", "controller_")),
    Effect("network_ip", "10.128.0.201", {"private_address": "10.128.0.201"}),
    Effect("static_ips", ["10.128.0.202"], {"private_address": "10.128.0.202"}),
    Effect("can_ip_forward", True, vm(canIpForward=True)),
    Effect("tags", ["web"], vm(tags={"items": ["web"]})),
    Effect("labels", {"team": "blue"}, {"labels": {"team": "blue"}}),
    Effect("resource_manager_tags", TAGS, {"asked": {"resourceManagerTags": TAGS}}),
    Effect("metadata", {"colour": "red"}, {"metadata": {"colour": "red"}}),
    Effect("enable_oslogin", False, {"metadata": {"enable-oslogin": "FALSE"}}),
    Effect("allow_automatic_updates", False, {"metadata": {"google_disable_automatic_updates": "TRUE"}}),
    Effect("service_account", {"email": ACCOUNT, "scopes": ["cloud-platform"]}, {"account": ACCOUNT}),
    Effect("service_account_email", ACCOUNT, {"account": ACCOUNT}),
    Effect("service_account_scopes", SCOPES, vm(serviceAccounts=[{"scopes": ["*/auth/bigquery"]}])),
    Effect("enable_shielded_vm", True, vm(shieldedInstanceConfig={"enableSecureBoot": True})),
    Effect(
        "shielded_instance_config",
        {"enable_integrity_monitoring": False},
        vm(shieldedInstanceConfig={"enableSecureBoot": True, "enableIntegrityMonitoring": False}),
        {"enable_shielded_vm": True},
    ),
    Effect("enable_confidential_vm", True, vm(confidentialInstanceConfig={"confidentialInstanceType": "SEV"}), N2D),
    Effect(
        "confidential_instance_type",
        "SEV_SNP",
        vm(confidentialInstanceConfig={"confidentialInstanceType": "SEV_SNP"}),
        N2D | {"enable_confidential_vm": True},
    ),
    Effect("preemptible", True, vm(scheduling={"preemptible": True, "provisioningModel": "STANDARD"})),
    Effect("enable_spot_vm", True, vm(scheduling={"provisioningModel": "SPOT"})),
    Effect(
        "spot_instance_config",
        {"termination_action": "DELETE"},
        vm(scheduling={"instanceTerminationAction": "DELETE"}),
        {"enable_spot_vm": True},
    ),
    Effect("reservation_name", "held", vm(reservationAffinity={"values": ["*held"]})),
    Effect("maintenance_interval", "PERIODIC", {"asked": {"scheduling": {"maintenanceInterval": "PERIODIC"}}}),
]
# Their defaults differ by role.
COMPUTE_NODE = [
    Effect(
        "on_host_maintenance", "MIGRATE", vm(scheduling={"onHostMaintenance": "MIGRATE"}), {"enable_placement": False}
    )
]
LOGIN_NODE = [Effect("on_host_maintenance", "TERMINATE", vm(scheduling={"onHostMaintenance": "TERMINATE"}))]
HEAD_NODE = [
    *LOGIN_NODE,
    Effect("project_id", "other-project", {"project": "other-project"}),
    Effect("controller_state_disk", {"type": "pd-balanced", "size": 66}, disk(type="*/pd-balanced", sizeGb="66")),
    Effect("slurm_bucket_kms_key", KEY, {"bucket": {"encryption": {"defaultKmsKeyName": KEY}}}),
    Effect("slurm_conf_tpl", "slurm.conf.tpl", {"stored": '*"MaxJobCount"*"4321"*'}),
]

RULE = {"ranges": ["192.0.2.0/24"], "allow": [{"protocol": "tcp", "ports": ["8080"]}]}
SECONDARY = [{"range_name": "pods", "ip_cidr_range": "10.200.0.0/20"}]
HAS_SECONDARY = {"subnetworks": [{"secondaryIpRanges": [{"rangeName": "pods", "ipCidrRange": "10.200.0.0/20"}]}]}
PROFILE = "us-central1-a-vpc-roce"

# A module's networks, with their subnetworks, firewall rules and routers.
NETWORK = [
    Effect("deployment_name", "other", {"networks": [{"name": "other-net"}]}, {"network_name": None}),
    Effect("deployment_name", "several", {"networks": [{"name": "several-0"}]}, {"network_name_prefix": None}),
    Effect("network_name", "named", {"networks": [{"name": "named"}]}),
    Effect("network_name_prefix", "prefix", {"networks": [{"name": "prefix-0"}]}),
    Effect("network_count", 2, {"networks": [{"name": "*-1"}]}),
    Effect("mtu", 1500, {"networks": [{"mtu": 1500}]}),
    Effect("network_profile", "us-central1-b-vpc-roce", {"networks": [{"networkProfile": "*/us-central1-b-vpc-roce"}]}),
    Effect("region", "europe-west4", {"subnetworks": [{"region": "*/europe-west4"}]}),
    Effect("subnetwork_name", "inner", {"subnetworks": [{"name": "inner"}]}),
    Effect("network_address_range", "172.20.0.0/14", {"subnetworks": [{"ipCidrRange": "172.20.0.0/29"}]}),
    Effect("global_ip_address_range", "10.32.0.0/12", {"subnetworks": [{"ipCidrRange": "10.32.0.0/16"}]}),
    Effect("default_primary_subnetwork_size", 11, {"subnetworks": [{"ipCidrRange": "*/20"}]}),
    Effect("subnetwork_cidr_suffix", 20, {"subnetworks": [{"ipCidrRange": "*/20"}]}),
    Effect("subnetwork_private_access", False, {"subnetworks": [{"privateIpGoogleAccess": False}]}),
    Effect(
        "subnetworks",
        [{"subnet_name": "logged", "subnet_region": "us-east1", "subnet_ip": "10.9.0.0/24", "subnet_flow_logs": True}],
        {
            "subnetworks": [
                {"name": "logged", "region": "*/us-east1", "ipCidrRange": "10.9.0.0/24", "logConfig": {"enable": True}}
            ]
        },
    ),
    Effect(
        "subnetworks_template",
        {"count": 2, "name_prefix": "rail", "ip_range": "10.8.0.0/16"},
        {"subnetworks": [{"name": "rail-1", "ipCidrRange": "10.8.128.0/17"}]},
    ),
    Effect("secondary_ranges", {"first": SECONDARY}, HAS_SECONDARY, {"subnetwork_name": "first"}),
    Effect(
        "secondary_ranges_list",
        [{"subnetwork_name": "second", "ranges": SECONDARY}],
        HAS_SECONDARY,
        {"subnetwork_name": "second"},
    ),
    Effect("enable_cloud_nat", False, {"routers": ABSENT}),
    Effect("enable_cloud_router", False, {"routers": ABSENT}),
    Effect("ips_per_nat", 3, {"nat_addresses": 3}),
    Effect("allowed_ssh_ip_ranges", ["192.0.2.0/24"], opens("22", sourceRanges=["192.0.2.0/24"])),
    Effect("enable_iap_ssh_ingress", False, {"rules": {"iap-ingress": ABSENT}}),
    Effect("enable_internal_traffic", False, {"rules": {"internal-traffic": ABSENT}}),
    Effect("enable_iap_rdp_ingress", True, opens("3389")),
    Effect("enable_iap_winrm_ingress", True, opens("5986")),
    Effect("extra_iap_ports", ["8888"], opens("8888", sourceRanges=["35.235.240.0/20"])),
    Effect("firewall_log_config", "INCLUDE_ALL_METADATA", firewall(logConfig={"enable": True})),
    Effect("firewall_rules", [{"name": "own", **RULE}], opens("8080", name="own", sourceRanges=["192.0.2.0/24"])),
]


def routing(mode: str) -> Effect:
    return Effect("network_routing_mode", mode, {"networks": [{"routingConfig": {"routingMode": mode}}]})


# A VM that uses the module.
USER_OF_NETWORK = [
    Effect("nic_type", "VIRTIO_NET", interface(nicType="VIRTIO_NET")),
    Effect("network_interface_defaults", {"nic_type": "VIRTIO_NET"}, interface(nicType="VIRTIO_NET")),
]
EXISTING_NETWORK = [
    Effect("network_name", "automatic", interface(subnetwork="*/automatic")),
    Effect("subnetwork_name", "old-subnet", OWN_SUBNETWORK),
    Effect("subnetwork_self_link", f"projects/{PROJECT}/regions/us-central1/subnetworks/old-subnet", OWN_SUBNETWORK),
    Effect("region", "europe-west4", interface(subnetwork="*/europe-west4/*")),
    *(Effect(name, "host-project", interface(subnetwork="*/host-project/*")) for name in ("project", "project_id")),
]

# The rules named after the module.
FIREWALL_RULES = [
    Effect(
        "ingress_rules",
        [{"name": "{id}", **RULE, "priority": 7, "target_tags": ["web"]}],
        opens("8080", priority=7, targetTags=["web"]),
    ),
    Effect(
        "egress_rules",
        [{"name": "{id}", "ranges": ["192.0.2.0/24"], "deny": [{"protocol": "udp"}]}],
        firewall(direction="EGRESS", denied=[{"IPProtocol": "udp"}], destinationRanges=["192.0.2.0/24"]),
        {"ingress_rules": []},
    ),
    Effect("network_name", "automatic", firewall(network="*/automatic")),
    Effect("subnetwork_self_link", "old-subnet", firewall(network="*/old")),
]
PEERING = [
    Effect("network_id", "automatic", {"network": "*/automatic", "purpose": "VPC_PEERING"}),
    Effect("address", "10.77.0.0", {"address": "10.77.0.0"}),
    Effect("prefix_length", 20, {"prefixLength": 20}),
]
SERVICE_ACCOUNT = [
    Effect("name", "{id}-named", {"email": "*-named@*"}),
    Effect("deployment_name", "other", {"email": "other-*"}),
    Effect("display_name", "Robot", {"displayName": "Robot*"}),
    Effect("project_roles", ["pubsub.admin"], {"roles": ["roles/pubsub.admin"]}),
]

LABELS = Effect("labels", {"team": "blue"}, {"labels": {"team": "blue"}})
FILESTORE = [
    LABELS,
    Effect("name", "files", {"name": "*/instances/files"}),
    Effect("zone", "us-central1-f", {"name": "*/us-central1-f/*"}),
    Effect("region", "europe-west4", {"name": "*/europe-west4/*"}, {"filestore_tier": "REGIONAL"}),
    Effect("filestore_tier", "ZONAL", {"tier": "ZONAL"}),
    Effect("size_gb", 3072, {"fileShares": [{"capacityGb": "3072"}]}),
    Effect("filestore_share_name", "homes", {"fileShares": [{"name": "homes"}]}),
    Effect("protocol", "NFS_V4_1", {"protocol": "NFS_V4_1"}, {"filestore_tier": "ZONAL"}),
    Effect("network_id", "old", {"networks": [{"network": "*old"}]}),
    Effect("connect_mode", "PRIVATE_SERVICE_ACCESS", {"networks": [{"connectMode": "PRIVATE_SERVICE_ACCESS"}]}),
    Effect("reserved_ip_range", "10.99.0.0/29", {"networks": [{"reservedIpRange": "10.99.0.0/29"}]}),
    Effect("deletion_protection", {"enabled": True}, {"deletionProtectionEnabled": True}),
]
LUSTRE = [
    LABELS,
    Effect("name", "fast", {"name": "*/instances/fast"}),
    Effect("zone", "us-central1-f", {"name": "*/us-central1-f/*"}),
    Effect("network_id", "old", {"network": "*/old"}),
    Effect("remote_mount", "scratch", {"filesystem": "scratch"}),
    Effect("size_gib", 18000, {"capacityGib": "18000"}),
    Effect("per_unit_storage_throughput", 1000, {"perUnitStorageThroughput": "1000"}),
]
BUCKET = [
    LABELS,
    Effect("name_prefix", "results", {"name": "results-*"}),
    Effect("deployment_name", "other", {"name": "*-other"}),
    Effect("use_deployment_name_in_bucket_name", False, {"name": "alone"}, {"name_prefix": "alone"}),
    Effect("random_suffix", True, {"name": "*-" + "[0-9a-f]" * 8}),
    Effect("region", "europe-west4", {"location": "EUROPE-WEST4"}),
    Effect("storage_class", "NEARLINE", {"storageClass": "NEARLINE"}),
    Effect("enable_versioning", True, {"versioning": {"enabled": True}}),
    Effect("enable_hierarchical_namespace", True, {"hierarchicalNamespace": {"enabled": True}}),
    Effect(
        "viewers", ["user:ada@example.com"], {"bindings": [{"role": "*Viewer", "members": ["user:ada@example.com"]}]}
    ),
]
NFS_SERVER = [
    *(each for each in MACHINE if each.setting in "machine_type zone instance_image labels metadata".split()),
    Effect("subnetwork_self_link", "old-subnet", OWN_SUBNETWORK),
    Effect("network_self_link", "automatic", interface(network="*/automatic"), {"subnetwork_self_link": None}),
    Effect("type", "pd-balanced", disk(type="*/pd-balanced", sizeGb="100")),
    Effect("disk_size", 222, disk(sizeGb="222")),
    Effect("boot_disk_type", "pd-balanced", disk(type="*/pd-balanced", sourceImage="*")),
    Effect("boot_disk_size", 111, disk(sizeGb="111", sourceImage="*")),
    Effect("service_account", ACCOUNT, {"account": ACCOUNT}),
    Effect("scopes", SCOPES, vm(serviceAccounts=[{"scopes": ["*/auth/bigquery"]}]), {"service_account": ACCOUNT}),
    Effect("local_mounts", ["/tools"], {"metadata": {"startup-script": "*/exports/tools*"}}),
]


def script(*parts: str) -> Document:
    return {"script": f"*{'*'.join(parts)}*"}


# The script in the cluster's bucket. These fetch software from the internet, so no test runs them.
PLAYBOOK = {"type": "ansible-local", "destination": "play.yml", "content": "[]"}
INSTALLER = [
    Effect("runners", [PLAYBOOK], script("pip install ansible", "ansible-playbook --connection=local")),
    Effect("install_ansible", True, script("pip install ansible")),
    Effect("prepend_ansible_installer", True, script("pip install ansible")),
    Effect("ansible_virtualenv_path", "/opt/play", script("venv=", "/opt/play"), {"install_ansible": True}),
    Effect("install_cloud_ops_agent", True, script("add-google-cloud-ops-agent-repo.sh")),
    Effect("install_stackdriver_agent", True, script("add-monitoring-agent-repo.sh", "add-logging-agent-repo.sh")),
    Effect("install_docker", True, script("get-docker.sh")),
    Effect("docker", {"enabled": True, "daemon_config": "{}"}, script("get-docker.sh", "/etc/docker/daemon.json")),
    Effect("enable_docker_world_writable", True, script("SocketMode=0666"), {"install_docker": True}),
    Effect("enable_gpu_network_wait_online", True, script("systemd-networkd-wait-online")),
    Effect("local_ssd_filesystem", {"mountpoint": "/mnt/ssd"}, script("/mnt/ssd", "mdadm --create")),
]
