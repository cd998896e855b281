"""Requests that the tests of fakecloud's Google half have in common."""

from gcp_rig import COMPUTE, PROJECT, REGION, ZONE

GLOBAL, REGIONAL, ZONAL = f"{COMPUTE}/global", f"{COMPUTE}/regions/{REGION}", f"{COMPUTE}/zones/{ZONE}"
FILESTORE = f"file/v1/projects/{PROJECT}/locations/{ZONE}/instances"
LUSTRE = f"lustre/v1/projects/{PROJECT}/locations/{ZONE}/instances"
ACCOUNTS = f"iam/v1/projects/{PROJECT}/serviceAccounts"
MANAGER = f"cloudresourcemanager/v1/projects/{PROJECT}"
CONNECTIONS = "servicenetworking/v1/services/servicenetworking.googleapis.com/connections"
IMAGE = "projects/schedmd-slurm-public/global/images/family/slurm-gcp-6-12-hpc-rocky-linux-8"
EVERYTHING = ["https://www.googleapis.com/auth/cloud-platform"]
BOOT_DISK = {"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": IMAGE}}
SPOT = {"provisioningModel": "SPOT", "instanceTerminationAction": "DELETE"}


def subnet(name):
    return f"projects/{PROJECT}/regions/{REGION}/subnetworks/{name}"


def network(google, name="net", cidr="10.0.0.0/24", google_access=True):
    """With a subnetwork of the same name."""
    google.change("POST", f"{GLOBAL}/networks", {"name": name, "autoCreateSubnetworks": False})
    body = {"name": name, "network": f"global/networks/{name}", "ipCidrRange": cidr}
    google.change("POST", f"{REGIONAL}/subnetworks", body | {"privateIpGoogleAccess": google_access})


def allow(google, name, network="net", ports=(), **who):
    allowed = [{"IPProtocol": "tcp", "ports": list(ports)}]
    rule = {"name": name, "network": f"global/networks/{network}", "allowed": allowed, **who}
    google.change("POST", f"{GLOBAL}/firewalls", rule)


def properties(network="default", **changes):
    usual = {
        "machineType": "c2-standard-4",
        "disks": [BOOT_DISK],
        "networkInterfaces": [{"subnetwork": subnet(network)}],
    }
    return usual | changes


def instance(name, network="default", **changes):
    body = properties(network, name=name, **changes)
    return body | {"machineType": f"zones/{ZONE}/machineTypes/{body['machineType']}"}


def launch(google, name, network="default", **changes):
    google.change("POST", f"{ZONAL}/instances", instance(name, network, **changes))
    return vm(google, name)


def vm(google, name):
    return next((each for each in google.instances() if each["name"] == name), None)


def bulk(names, least=None, **changes):
    body = {"count": str(len(names)), "perInstanceProperties": dict.fromkeys(names, {})}
    return body | {"minCount": str(least or len(names)), "instanceProperties": properties(**changes)}


def codes(google, operation):
    return [error["code"] for error in google.finished(operation).get("error", {}).get("errors", [])]


def reason(reply):
    return reply["error"]["errors"][0]["reason"]


def account(google, name):
    return google.api("POST", ACCOUNTS, {"accountId": name})["email"]


def grant(google, role, email, **more):
    policy = google.api("POST", f"{MANAGER}:getIamPolicy", {"options": {"requestedPolicyVersion": 3}})
    policy["bindings"].append({"role": f"roles/{role}", "members": [f"serviceAccount:{email}"], **more})
    google.api("POST", f"{MANAGER}:setIamPolicy", {"policy": policy | {"version": 3}})


def token_of(google, email, scopes=EVERYTHING):
    path = f"iamcredentials/v1/projects/-/serviceAccounts/{email}:generateAccessToken"
    return google.api("POST", path, {"scope": scopes})["accessToken"]


def bucket(google, name="store", uniform=True, **more):
    body = {"name": name, "iamConfiguration": {"uniformBucketLevelAccess": {"enabled": uniform}}, **more}
    return google.api("POST", "storage/v1/b", body, project=PROJECT)


def put(google, name, content=b"x", **more):
    return google.api("POST", "upload/storage/v1/b/store/o", content, uploadType="media", name=name, **more)


def filestore(network="net", **changes):
    usual = {"tier": "BASIC_HDD", "fileShares": [{"name": "nfsshare", "capacityGb": "1024"}]}
    return usual | {"networks": [{"network": network, "modes": ["MODE_IPV4"]}]} | changes


def lustre(network="net"):
    sizes = {"capacityGib": "18000", "perUnitStorageThroughput": "500"}
    return {"filesystem": "scratch", "network": f"projects/{PROJECT}/global/networks/{network}", **sizes}


def connect_services(google, network="net"):
    """Gives the network's path as Service Networking wants it."""
    block = {"name": "psa", "addressType": "INTERNAL", "purpose": "VPC_PEERING", "prefixLength": 16}
    google.change("POST", f"{GLOBAL}/addresses", block | {"network": f"global/networks/{network}"})
    path = f"projects/{google.api('GET', MANAGER)['projectNumber']}/global/networks/{network}"
    google.change("POST", CONNECTIONS, {"network": path, "reservedPeeringRanges": ["psa"]})
    return path
