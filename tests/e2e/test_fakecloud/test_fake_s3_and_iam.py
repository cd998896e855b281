"""fakecloud's S3 and IAM."""

from api_rig import ACCOUNT, MANAGED, REGION, allow, document, refused, tags, tampering
from aws_models import violations


def test_buckets(aws):
    s3 = aws.s3
    with refused("IllegalLocationConstraintException"):
        s3.create_bucket(Bucket="store")
    bucket = aws.bucket()
    with refused("BucketAlreadyOwnedByYou"):
        aws.bucket()
    for _ in range(2):
        aws.client("s3", region="us-east-1").create_bucket(Bucket="store-east")
    assert s3.head_bucket(Bucket="store-east")["BucketRegion"] == "us-east-1"  # after a redirect
    with refused("403"):
        s3.head_bucket(Bucket=bucket, ExpectedBucketOwner="999999999999")
    pages = s3.get_paginator("list_buckets").paginate(Prefix="store", PaginationConfig={"PageSize": 1})
    assert [len(page["Buckets"]) for page in pages] == [1, 1]
    assert [one["Name"] for one in s3.list_buckets(Prefix="store", BucketRegion=REGION)["Buckets"]] == [bucket]
    with refused("NoSuchTagSet"):
        s3.get_bucket_tagging(Bucket=bucket)
    s3.put_bucket_tagging(Bucket=bucket, Tagging={"TagSet": tags(a="1")})
    assert s3.get_bucket_tagging(Bucket=bucket)["TagSet"] == tags(a="1")
    s3.put_public_access_block(Bucket=bucket, PublicAccessBlockConfiguration={"BlockPublicPolicy": True})
    with refused("AccessDenied", "Public"):
        s3.put_bucket_policy(Bucket=bucket, Policy=document(allow("s3:*", "arn:aws:s3:::store/*", Principal="*")))
    s3.put_object(Bucket=bucket, Key="k", Body=b"")
    with refused("BucketNotEmpty"):
        s3.delete_bucket(Bucket=bucket)

    def strip(request):
        del request.headers["x-amz-checksum-crc32"], request.headers["x-amz-sdk-checksum-algorithm"]

    s3.delete_object(Bucket=bucket, Key="k")
    assert violations(aws.control("GET", "calls?wire=1")) == []
    with tampering(s3, "before-sign", strip), refused("InvalidRequest"):
        s3.delete_objects(Bucket=bucket, Delete={"Objects": [{"Key": "k"}]})
    assert "checksum" in violations(aws.control("GET", "calls?wire=1"))[0]
    aws.control("DELETE", "calls")
    s3.delete_bucket(Bucket=bucket)
    assert aws.control("GET", "resources") == [{"kind": "bucket", "id": "store-east"}]


def test_objects(aws):
    s3, bucket = aws.s3, aws.bucket()
    lease = {"Bucket": bucket, "Key": "a/lease +é&"}
    with refused("NoSuchKey"):
        s3.put_object(**lease, Body=b"0", IfMatch='"0"')
    first = s3.put_object(**lease, Body=b"one", IfNoneMatch="*")["ETag"]
    with refused("PreconditionFailed"):
        s3.put_object(**lease, Body=b"two", IfNoneMatch="*")
    second = s3.put_object(**lease, Body=b"two", IfMatch=first, Metadata={"by": "me"})["ETag"]
    for stale in (s3.put_object, s3.get_object, s3.delete_object):
        with refused("PreconditionFailed"):
            stale(**lease, IfMatch=first)
    with refused("304"):
        s3.get_object(**lease, IfNoneMatch=second)
    with refused("BadDigest"):
        s3.put_object(**lease, Body=b"three", ChecksumCRC32="AAAAAA==")
    assert s3.get_object(**lease, Range="bytes=1-")["Body"].read() == b"wo"
    assert s3.head_object(**lease)["ContentLength"] == 3
    s3.put_object(Bucket=bucket, Key="b", Body=bytes(range(256)) * 4096)
    aws.set(page_size=1)
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket)
    keys = [one["Key"] for page in pages for one in page["Contents"]]
    assert keys == [lease["Key"], "b"]
    assert s3.list_objects_v2(Bucket=bucket, Delimiter="/")["CommonPrefixes"] == [{"Prefix": "a/"}]
    assert len(s3.delete_objects(Bucket=bucket, Delete={"Objects": [{"Key": key} for key in keys]})["Deleted"]) == 2
    assert s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 0


def test_bucket_policies_and_boundaries(aws):
    bucket, arn = aws.bucket(), aws.role("head")
    s3, who, objects = aws.acting_as(arn, "s3"), {"AWS": arn}, "arn:aws:s3:::store/"
    grants = [
        allow("s3:GetObject", objects + "*", Principal=who),
        allow("s3:PutObject", objects + "s/*", Principal=who),
    ]

    def put_policy(*more):
        aws.s3.put_bucket_policy(Bucket=bucket, Policy=document(*grants, *more))

    with refused("MalformedPolicy", "principal"):
        put_policy(allow("s3:*", objects + "*", Principal={"AWS": arn + "x"}))
    put_policy(
        {
            **allow("s3:*", objects + "*", Principal="*"),
            "Effect": "Deny",
            "Condition": {"Bool": {"aws:SecureTransport": False}},
        }
    )
    s3.put_object(Bucket=bucket, Key="s/status")
    with refused("AccessDenied", "s3:PutObject"):
        s3.put_object(Bucket=bucket, Key="desired")
    with refused("AccessDenied", "s3:ListBucket"):
        s3.get_object(Bucket=bucket, Key="missing")
    put_policy(allow("s3:ListBucket", objects[:-1], Principal=who, Condition={"StringLike": {"s3:prefix": "s/*"}}))
    assert s3.list_objects_v2(Bucket=bucket, Prefix="s/")["KeyCount"] == 1
    with refused("AccessDenied"):
        s3.list_objects_v2(Bucket=bucket)
    aws.iam.attach_role_policy(RoleName="head", PolicyArn=MANAGED + "AmazonS3FullAccess")
    with refused("NoSuchKey"):
        s3.get_object(Bucket=bucket, Key="missing")
    others = {"ArnNotEquals": {"aws:PrincipalArn": f"arn:aws:iam::{ACCOUNT}:user/operator"}}
    put_policy({**allow("s3:PutObject", objects + "desired", Principal="*", Condition=others), "Effect": "Deny"})
    aws.s3.put_object(Bucket=bucket, Key="desired")
    with refused("AccessDenied"):
        s3.put_object(Bucket=bucket, Key="desired")
    aws.iam.put_role_permissions_boundary(RoleName="head", PermissionsBoundary=MANAGED + "AmazonS3ReadOnlyAccess")
    s3.get_object(Bucket=bucket, Key="desired")
    with refused("AccessDenied"):
        s3.put_object(Bucket=bucket, Key="s/status")
    aws.iam.delete_role_permissions_boundary(RoleName="head")
    aws.iam.detach_role_policy(RoleName="head", PolicyArn=MANAGED + "AmazonS3FullAccess")
    aws.iam.remove_role_from_instance_profile(InstanceProfileName="head", RoleName="head")
    aws.iam.delete_role(RoleName="head")
    assert arn not in aws.s3.get_bucket_policy(Bucket=bucket)["Policy"]
    with refused("InvalidAccessKeyId"):
        s3.get_object(Bucket=bucket, Key="desired")


def test_roles_and_profiles(aws):
    iam, role, profile = aws.iam, {"RoleName": "head"}, {"InstanceProfileName": "head"}
    aws.role("head", allow("ec2:Describe*"))
    with refused("EntityAlreadyExists"):
        aws.role("HEAD")
    with refused("MalformedPolicyDocument"):
        aws.grant("head", allow("ec2:*", []))
    with refused("LimitExceeded"):
        iam.add_role_to_instance_profile(**profile, **role)
    with refused("NoSuchEntity"):
        iam.attach_role_policy(**role, PolicyArn=MANAGED + "Imaginary")
    iam.attach_role_policy(**role, PolicyArn=MANAGED + "AmazonS3ReadOnlyAccess")
    iam.put_role_permissions_boundary(**role, PermissionsBoundary=f"arn:aws:iam::{ACCOUNT}:policy/boundary")
    iam.tag_role(**role, Tags=tags(a="1", b="2"))
    iam.untag_role(**role, TagKeys=["a"])
    iam.tag_instance_profile(**profile, Tags=tags(a="1", b="2"))
    iam.untag_instance_profile(**profile, TagKeys=["a"])
    assert iam.list_role_tags(**role)["Tags"] == iam.list_instance_profile_tags(**profile)["Tags"] == tags(b="2")
    assert iam.get_role(**role)["Role"]["Tags"] == tags(b="2")
    assert ["Tags" in one for one in iam.list_roles(PathPrefix="/neap/")["Roles"]] == [False]
    assert len(iam.list_instance_profiles_for_role(**role)["InstanceProfiles"]) == 1
    assert iam.list_role_policies(**role)["PolicyNames"] == ["main"]
    assert iam.get_role_policy(**role, PolicyName="main")["PolicyDocument"]["Statement"] == [allow("ec2:Describe*")]
    aws.set(page_size=1)
    assert len(list(iam.get_paginator("list_instance_profiles").paginate())) == 2
    with refused("DeleteConflict"):
        iam.delete_instance_profile(**profile)
    (attached,) = iam.list_attached_role_policies(**role)["AttachedPolicies"]
    for step in (
        lambda: iam.remove_role_from_instance_profile(**profile, **role),
        lambda: iam.detach_role_policy(**role, PolicyArn=attached["PolicyArn"]),
        lambda: iam.delete_role_policy(**role, PolicyName="main"),
    ):
        with refused("DeleteConflict"):
            iam.delete_role(**role)
        step()
    iam.delete_role(**role)
    iam.delete_instance_profile(**profile)
    assert aws.kinds() == []
