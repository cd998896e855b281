"""The instance metadata service. It knows an instance by the connection's source address."""

import hmac
import json
import os
from typing import Any

from ..httpd import Reply, Request
from . import policy
from .markup import timestamp
from .records import ACCOUNT, Instance, Role, partition_of
from .world import World

TTL_HEADER = "x-aws-ec2-metadata-token-ttl-seconds"
_TOKEN_KEY = os.urandom(32)


def handle(world: World, request: Request) -> Reply:
    with world.core:
        instance = world.instance_at(request.source)
        if not instance:
            return Reply(404)
        options = instance.options.get("MetadataOptions", {})
        if options.get("HttpEndpoint") == "disabled":
            return Reply(403)
        if request.path == "/latest/api/token":
            return _issue_token(world, instance, request)
        if request.method not in ("GET", "HEAD"):
            return Reply(405)
        token = request.headers.get("x-aws-ec2-metadata-token")
        if (token is not None or options.get("HttpTokens") == "required") and not _valid(world, instance, token or ""):
            return Reply(401)
        node: Any = _tree(world, instance)
        for part in filter(None, request.path.split("/")[2:]):
            node = node.get(part) if isinstance(node, dict) else None
        if node is None:
            return Reply(404)
        if request.path.rstrip("/") == "/latest/meta-data/public-keys":
            node = f"0={instance.options['KeyName']}"
        elif isinstance(node, dict):
            node = "\n".join(name + "/" * isinstance(value, dict) for name, value in node.items() if value is not None)
        return Reply(200, node if isinstance(node, bytes) else node.encode(), {"Content-Type": "text/plain"})


def _token(instance: Instance, expiry: str) -> str:
    return f"{expiry}_{hmac.digest(_TOKEN_KEY, f'{instance.id}/{expiry}'.encode(), 'sha256').hex()}"


def _valid(world: World, instance: Instance, token: str) -> bool:
    expiry = token.partition("_")[0]
    return token == _token(instance, expiry) and world.core.now() * 1000 < int(expiry)


def _issue_token(world: World, instance: Instance, request: Request) -> Reply:
    seconds = request.headers.get(TTL_HEADER, "")
    if request.method != "PUT":
        return Reply(405)
    if "x-forwarded-for" in request.headers:
        return Reply(403)
    if not seconds.isdecimal() or not 1 <= int(seconds) <= 21600:
        return Reply(400)
    token = _token(instance, str(int((world.core.now() + int(seconds)) * 1000)))
    return Reply(200, token.encode(), {"Content-Type": "text/plain", TTL_HEADER: seconds})


def _tree(world: World, instance: Instance) -> dict[str, Any]:
    key, role, partition = instance.options.get("KeyName"), instance.role, partition_of(instance.region)
    identity = {
        "accountId": ACCOUNT,
        "architecture": instance.image.architecture,
        "availabilityZone": instance.subnet.zone,
        "imageId": instance.image.id,
        "instanceId": instance.id,
        "instanceType": instance.type,
        "pendingTime": timestamp(instance.started).replace(".000", ""),
        "privateIp": instance.address,
        "region": instance.region,
        "version": "2017-09-30",
    }
    mac = "02:00:" + ":".join(f"{int(part):02x}" for part in instance.interfaces[0].address.split("."))
    shows_tags = instance.options.get("MetadataOptions", {}).get("InstanceMetadataTags") == "enabled"
    return {
        "dynamic": {"instance-identity": {"document": json.dumps(identity, indent=2, separators=(",", " : "))}},
        "meta-data": {
            "ami-id": instance.image.id,
            "ami-launch-index": str(instance.launch_index),
            "iam": {"security-credentials": {role.id: _credentials(world, instance, role)}} if role else None,
            "instance-id": instance.id,
            "instance-life-cycle": instance.market,
            "instance-type": instance.type,
            "local-hostname": private_name(instance.region, instance.interfaces[0].address),
            "local-ipv4": instance.address,
            "mac": mac,
            "network": {"interfaces": {"macs": {mac: {"vpc-ipv4-cidr-blocks": "10.77.0.0/16"}}}},
            "placement": {"availability-zone": instance.subnet.zone, "region": instance.region},
            "public-ipv4": instance.public_address,
            "public-keys": {"0": {"openssh-key": world.public_key(key) + "\n"}} if key else None,
            "services": {"domain": partition.suffix, "partition": partition.name},
            "spot": _spot_notice(instance),
            "tags": {"instance": instance.tags} if shows_tags else None,
        },
        "user-data": instance.user_data or None,
    }


def _spot_notice(instance: Instance) -> dict[str, str] | None:
    if instance.interruption is None:
        return None
    time = timestamp(int(instance.interruption)).replace(".000", "")
    return {"instance-action": json.dumps({"action": "terminate", "time": time}), "termination-time": time}


def private_name(region: str, address: str) -> str:
    return f"ip-{address.replace('.', '-')}.{'ec2' if region == 'us-east-1' else f'{region}.compute'}.internal"


def _credentials(world: World, instance: Instance, role: Role) -> str:
    services = policy.trusted(json.loads(role.trust), "Service", {"aws:SourceAccount": ACCOUNT})
    if not {"ec2.amazonaws.com", f"ec2.{partition_of(instance.region).suffix}"} & set(services):
        document = {"Code": "AssumeRoleUnauthorizedAccess", "Message": f"EC2 cannot assume the role {role.id}."}
    else:
        issued = instance.credentials
        if not issued or issued.role is not role or issued.expires < world.core.now() + 1800:
            issued = instance.credentials = world.issue(role, instance.id, 6 * 3600)
        document = {
            "Code": "Success",
            "LastUpdated": timestamp(world.core.now()).replace(".000", ""),
            "Type": "AWS-HMAC",
            "AccessKeyId": issued.key,
            "SecretAccessKey": issued.secret,
            "Token": issued.token or "",
            "Expiration": timestamp(issued.expires).replace(".000", ""),
        }
    return json.dumps(document, indent=2, separators=(",", " : "))
