"""Predefined roles, as patterns of the permissions that the fake asks for. A pattern after `-` takes away."""

from functools import cache

from ..settings import matches_any

_PROJECT = "resourcemanager.projects.get"
_SERVICES = "serviceusage.services.get serviceusage.services.list"
_VIEW = f"compute.*.get compute.*.list compute.instances.getSerialPortOutput {_PROJECT} {_SERVICES}"
_LOGIN = f"compute.instances.get compute.instances.list compute.instances.osLogin compute.projects.get {_PROJECT}"
_SUBNETS = "compute.networks.use* compute.subnetworks.use* compute.addresses.use* compute.globalAddresses.use"
# The basic roles reach a bucket's content only through that bucket's own bindings.
_NOT_BASIC = "-storage.objects.* -storage.buckets.get* -storage.buckets.update -iam.serviceAccounts.getAccessToken"
_OBJECTS = "storage.objects.create storage.objects.delete storage.objects.list"
_ACCOUNTS = f"iam.serviceAccounts.get iam.serviceAccounts.list {_PROJECT}"

ROLES = {
    "owner": f"* {_NOT_BASIC} -storage.buckets.setIamPolicy",
    "editor": f"* {_NOT_BASIC} -*.setIamPolicy -iap.* -servicenetworking.services.addPeering",
    "viewer": f"*.get *.list *.getIamPolicy compute.instances.getSerialPortOutput {_NOT_BASIC}",
    "compute.admin": f"compute.* {_VIEW}",
    "compute.instanceAdmin.v1": f"{_VIEW} {_SUBNETS} compute.instances.* compute.disks.* compute.images.* "
    "compute.instanceTemplates.* compute.resourcePolicies.* compute.addresses.*Internal "
    "compute.projects.setCommonInstanceMetadata",
    "compute.viewer": _VIEW,
    "compute.imageUser": "compute.images.get* compute.images.list compute.images.useReadOnly",
    "compute.networkUser": f"{_SUBNETS} compute.addresses.*Internal compute.projects.get {_PROJECT} "
    + " ".join(
        f"compute.{collection}.{verb}"
        for collection in "addresses firewalls networks regions routers routes subnetworks zones".split()
        for verb in ("get", "list")
    ),
    "compute.osLogin": _LOGIN,
    "compute.osAdminLogin": f"{_LOGIN} compute.instances.osAdminLogin",
    "file.editor": "file.*",
    "file.viewer": "file.*.get file.*.list",
    "iam.serviceAccountUser": f"{_ACCOUNTS} iam.serviceAccounts.actAs",
    "iam.serviceAccountTokenCreator": f"{_ACCOUNTS} iam.serviceAccounts.getAccessToken",
    "iap.tunnelResourceAccessor": "iap.tunnelInstances.accessViaIAP",
    "logging.logWriter": "logging.logEntries.create",
    "monitoring.metricWriter": "monitoring.timeSeries.create",
    "secretmanager.secretAccessor": "secretmanager.versions.access",
    "serviceusage.serviceUsageConsumer": f"{_SERVICES} serviceusage.services.use",
    "storage.admin": f"storage.* {_PROJECT}",
    "storage.objectViewer": f"storage.objects.get storage.objects.list {_PROJECT}",
    "storage.objectCreator": f"storage.objects.create {_PROJECT}",
    "storage.objectUser": f"{_OBJECTS} storage.objects.get storage.objects.update {_PROJECT}",
    "storage.objectAdmin": f"storage.objects.* {_PROJECT}",
    "storage.legacyBucketReader": "storage.buckets.get storage.objects.list",
    "storage.legacyBucketWriter": f"storage.buckets.get {_OBJECTS}",
    "storage.legacyBucketOwner": f"storage.buckets.get* storage.buckets.update storage.buckets.setIamPolicy {_OBJECTS}",
    "storage.legacyObjectReader": "storage.objects.get",
    "storage.legacyObjectOwner": "storage.objects.get storage.objects.update",
}
# Blueprints grant roles of services that the fake lacks. They can be bound, and allow nothing here.
OTHER_SERVICES = """artifactregistry batch bigquery cloudkms cloudsql cloudtrace container logging monitoring pubsub
secretmanager source stackdriver tpu""".split()
BASIC = ("roles/owner", "roles/editor", "roles/viewer")


def exists(role: str) -> bool:
    name = role.removeprefix("roles/")
    return name != role and (name in ROLES or name.partition(".")[0] in OTHER_SERVICES)


@cache
def allows(role: str, permission: str) -> bool:
    patterns = ROLES.get(role.removeprefix("roles/"), "").split()
    taken = [pattern[1:] for pattern in patterns if pattern.startswith("-")]
    return matches_any(permission, patterns) and not matches_any(permission, taken)
