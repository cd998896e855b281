"""What the head, a pool and a queue are launched with."""

from cloud_rig import SUBNETS

from . import ACCOUNT, HEAD, POOL, QUEUE, RESOURCE, Case, sent

A_POOL = {
    f"{POOL}.Name": "login",
    f"{POOL}.Count": 1,
    f"{POOL}.InstanceType": "t3.small",
    f"{POOL}.Networking.SubnetIds": SUBNETS[:1],
}
OWNERS = {HEAD: 1, POOL: 2, QUEUE: 3}


def launched(owner, *patterns):
    return sent("RunInstances" if owner == HEAD else "CreateLaunchTemplate", *patterns)


def for_each_owner(effects_of):
    return {f"{owner}.{key}": effect for owner, n in OWNERS.items() for key, effect in effects_of(owner, n).items()}


def in_group(owner, group):
    return [group], sent("CreateNetworkInterface" if owner == HEAD else "CreateLaunchTemplate", f"={group}&")


def additions(owner, n):
    image, policy = f"ami-0000000000000000{n}", f"arn:aws:iam::{ACCOUNT}:policy/mine-{n}"
    effects = {
        "Image.CustomAmi": (image, launched(owner, f"ImageId={image}&")),
        "Networking.AdditionalSecurityGroups": in_group(owner, f"sg-0000000000000000{n}"),
        "Iam.AdditionalIamPolicies[].Policy": (policy, sent("AttachRolePolicy", f"PolicyArn={policy}&")),
    }
    if owner != QUEUE:
        effects["Ssh.KeyName"] = (f"key-{n}", launched(owner, f"KeyName=key-{n}&"))
        effects["Ssh.AllowedIps"] = (f"192.0.{n}.0/24", sent("AuthorizeSecurityGroupIngress", f"=192.0.{n}.0/24&"))
    if owner != POOL:
        disk = "LocalStorage.RootVolume" if owner == HEAD else "ComputeSettings.LocalStorage.RootVolume"
        effects |= {
            "Iam.S3Access[].BucketName": (f"data-{n}", sent("PutRolePolicy", f":::data-{n}")),
            "Iam.S3Access[].KeyName": ("runs/*", sent("PutRolePolicy", f":::data-{n}/runs/")),
            "Iam.S3Access[].EnableWriteAccess": (True, sent("PutRolePolicy", f"s3:[*]*:::data-{n}")),
            f"{disk}.Size": (60 + n, launched(owner, f"VolumeSize={60 + n}&")),
            f"{disk}.Iops": (4000 + n, launched(owner, f"Iops={4000 + n}&")),
            f"{disk}.Throughput": (200 + n, launched(owner, f"Throughput={200 + n}&")),
        }
    return effects


def not_encrypted(owner):
    def sign(run):
        action = "RunInstances" if owner == HEAD else "CreateLaunchTemplate"
        return any(name == action and "Encrypted" not in text for name, text in run.requests())

    return sign


def own_role(owner, n):
    role = f"arn:aws:iam::{ACCOUNT}:role/mine-{n}"
    return {"Iam.InstanceRole": (role, sent("AddRoleToInstanceProfile", f"RoleName=mine-{n}&"))}


def own_things(owner, n):
    profile = f"arn:aws:iam::{ACCOUNT}:instance-profile/mine-{n}"
    effects = {
        "Iam.InstanceProfile": (profile, launched(owner, f"IamInstanceProfile.Arn={profile}&")),
        "Networking.SecurityGroups": in_group(owner, f"sg-1000000000000000{n}"),
    }
    if owner != POOL:
        disk = "LocalStorage.RootVolume" if owner == HEAD else "ComputeSettings.LocalStorage.RootVolume"
        effects[f"{disk}.VolumeType"] = ("gp2", launched(owner, "VolumeType=gp2&"))
        effects[f"{disk}.Encrypted"] = (False, not_encrypted(owner))
    return effects


def in_another_region(run):
    return any(call["region"] == "us-east-2" for call in run.cloud.calls(action="RunInstances"))


def with_a_redhat_image(run):
    images = [each["image"] for each in run.cloud.control("GET", "instances")]
    return sent("DescribeImages", "rhel9-hvm")(run) and sent("RunInstances", f"ImageId={images[-1]}&", "/dev/sda1")(run)


BOUNDARY = f"arn:aws:iam::{ACCOUNT}:policy/boundary"
IMAGE = "ami-00000000000000009"

CASES = [
    Case(
        "additions",
        for_each_owner(additions)
        | {
            f"{HEAD}.InstanceType": ("m5.xlarge", launched(HEAD, "InstanceType=m5.xlarge&")),
            f"{HEAD}.Networking.SubnetId": (SUBNETS[1], sent("CreateNetworkInterface", f"SubnetId={SUBNETS[1]}&")),
            f"{HEAD}.Networking.ElasticIp": (True, sent("AllocateAddress")),
            f"{HEAD}.LocalStorage.RootVolume.DeleteOnTermination": (
                False,
                launched(HEAD, "DeleteOnTermination=false&"),
            ),
            f"{QUEUE}.Networking.AssignPublicIp": (False, launched(QUEUE, "AssociatePublicIpAddress=false&")),
            "Iam.PermissionsBoundary": (BOUNDARY, sent("CreateRole", f"PermissionsBoundary={BOUNDARY}&")),
            "Imds.ImdsSupport": ("v1.0", launched(HEAD, "HttpTokens=optional&")),
            "Tags[].Key": ("team", launched(HEAD, "Key=team&")),
            "Tags[].Value": ("stars", sent("CreateVolume", "Value=stars&")),
        },
        beside=A_POOL,
    ),
    Case(
        "own-roles",
        for_each_owner(own_role)
        | {"Image.Os": ("rhel9", with_a_redhat_image), "Region": ("us-east-2", in_another_region)},
        beside=A_POOL,
    ),
    Case(
        "own-profiles-and-groups",
        for_each_owner(own_things) | {"Image.CustomAmi": (IMAGE, launched(QUEUE, f"ImageId={IMAGE}&"))},
        beside=A_POOL,
    ),
    Case(
        "fleets",
        {
            f"{QUEUE}.CapacityType": ("SPOT", sent("CreateFleet", "DefaultTargetCapacityType=spot&")),
            f"{QUEUE}.AllocationStrategy": ("capacity-optimized", sent("CreateFleet", "Strategy=capacity-optimized&")),
            f"{QUEUE}.Networking.SubnetIds": (SUBNETS[1:], sent("CreateFleet", f"SubnetId={SUBNETS[1]}&", "=spot&")),
            f"{QUEUE}.Tags[].Key": ("queue", sent("CreateFleet", "Key=queue&")),
            f"{QUEUE}.Tags[].Value": ("cheap", sent("CreateFleet", "Value=cheap&")),
            f"{RESOURCE}.Tags[].Key": ("resource", sent("CreateFleet", "Key=resource&")),
            f"{RESOURCE}.Tags[].Value": ("small", sent("CreateFleet", "Value=small&")),
            f"{RESOURCE}.SpotPrice": (0.75, sent("CreateFleet", "MaxPrice=0.75&")),
            f"{RESOURCE}.Instances[].InstanceType": ("m5.large", sent("CreateFleet", "InstanceType=m5.large&")),
            f"{POOL}.InstanceType": ("t3.large", sent("CreateFleet", "InstanceType=t3.large&")),
            f"{POOL}.Networking.SubnetIds": (SUBNETS[1:], sent("CreateFleet", f"={SUBNETS[1]}&", "=t3.large&")),
        },
        beside=A_POOL | {f"{RESOURCE}.InstanceType": None, f"{RESOURCE}.MinCount": 1},
        boots=True,
    ),
]
