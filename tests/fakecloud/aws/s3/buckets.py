"""Buckets and their settings."""

import json
import re
from xml.etree.ElementTree import Element

from ...httpd import Reply
from .. import policy
from ..call import Call, request_tags
from ..errors import ApiError, refusal
from ..iam import require_principals
from ..markup import timestamp
from ..records import Bucket, Tags
from ..tagging import read_tags
from .service import SERVICE, address, authorize, find_bucket, page_size, read_xml, result

BLOCKS = ("BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets")


def _bucket(call: Call, action: str) -> Bucket:
    bucket = find_bucket(call)
    authorize(call, bucket, action)
    return bucket


def _tags(elements: list[Element]) -> Tags:
    return read_tags("s3", ({part.tag: part.text or "" for part in tag} for tag in elements))


@SERVICE.operation("CreateBucket", "PUT bucket", "x-amz-object-ownership")
def create_bucket(call: Call) -> Reply:
    name, here = address(call.request)[0], call.region.name
    if not re.fullmatch("[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", name) or ".." in name:
        raise ApiError("InvalidBucketName", "The specified bucket is not valid.")
    constraint, tags = None, {}
    if call.request.body:
        body = read_xml(call, "CreateBucketConfiguration", "LocationConstraint", "Tags/Tag/Key", "Tags/Tag/Value")
        constraint, tags = body.findtext("LocationConstraint"), _tags(body.findall("Tags/Tag"))
    for action in ("s3:CreateBucket", "s3:TagResource") if tags else ("s3:CreateBucket",):
        call.authorize(action, call.global_arn("s3", name), request_tags(tags))
    if constraint == "us-east-1":
        raise ApiError("InvalidLocationConstraint", "The specified location-constraint is not valid")
    if here not in ("us-east-1", constraint):
        message = f"The {constraint or 'unspecified'} location constraint is incompatible with this region's endpoint."
        raise ApiError("IllegalLocationConstraintException", message)
    region = constraint or here
    if not (existing := call.world.buckets.get(name)):
        call.world.buckets[name] = Bucket(id=name, birth=call.world.core.birth(), tags=tags, region=region)
    elif not existing.region == region == "us-east-1":
        raise ApiError("BucketAlreadyOwnedByYou", "Your previous request to create the named bucket succeeded.", 409)
    return Reply(headers={"Location": f"/{name}"})


@SERVICE.operation("HeadBucket", "HEAD bucket")
def head_bucket(call: Call) -> Reply:
    _bucket(call, "ListBucket")
    return Reply(headers={"x-amz-bucket-region": call.region.name})


@SERVICE.operation("DeleteBucket", "DELETE bucket")
def delete_bucket(call: Call) -> Reply:
    bucket = _bucket(call, "DeleteBucket")
    if bucket.objects:
        raise ApiError("BucketNotEmpty", "The bucket you tried to delete is not empty", 409)
    del call.world.buckets[bucket.id]
    return Reply(204)


@SERVICE.operation("ListBuckets", "GET service", "prefix bucket-region max-buckets continuation-token")
def list_buckets(call: Call) -> Reply:
    call.authorize("s3:ListAllMyBuckets", call.global_arn("s3", "*"))
    query, here = call.request.query, call.region.name
    if query.get("bucket-region", here) != here:
        raise ApiError("InvalidArgument", "bucket-region must be the region of the endpoint")
    found = [
        bucket
        for bucket in call.world.buckets.values()
        if bucket.id.startswith(query.get("prefix", ""))
        and ("bucket-region" not in query or bucket.region in (None, here))
        and call.world.core.visible(bucket.birth)
    ]
    size = page_size(call, "max-buckets", 10000)
    page, token = call.page(found, lambda bucket: bucket.id, query.get("continuation-token"), size)
    buckets = [
        {
            "Name": bucket.id,
            "CreationDate": timestamp(bucket.birth.date),
            "BucketRegion": (bucket.region or here) if query else None,
        }
        for bucket in page
    ]
    view = {"Owner": {"ID": "0" * 64}, "Buckets": buckets, "Prefix": query.get("prefix"), "ContinuationToken": token}
    return result("ListAllMyBucketsResult", view, "Bucket")


@SERVICE.operation("PutBucketTagging", "PUT bucket?tagging", needs_checksum=True)
def put_bucket_tagging(call: Call) -> Reply:
    bucket = _bucket(call, "PutBucketTagging")
    bucket.tags = _tags(read_xml(call, "Tagging", "TagSet/Tag/Key", "TagSet/Tag/Value").findall("TagSet/Tag"))
    return Reply(204)


@SERVICE.operation("GetBucketTagging", "GET bucket?tagging")
def get_bucket_tagging(call: Call) -> Reply:
    if not (tags := _bucket(call, "GetBucketTagging").tags):
        raise ApiError("NoSuchTagSet", "The TagSet does not exist", 404)
    return result("Tagging", {"TagSet": [{"Key": key, "Value": value} for key, value in tags.items()]}, "Tag")


@SERVICE.operation("PutBucketPolicy", "PUT bucket?policy", needs_checksum=True)
def put_bucket_policy(call: Call) -> Reply:
    bucket = _bucket(call, "PutBucketPolicy")
    document = policy.parse(call.request.body.decode(errors="replace"), "bucket")
    if len(json.dumps(document, separators=(",", ":"))) > 20480:
        raise ApiError("MalformedPolicy", "Normalized policy document exceeds the maximum allowed size of 20480 bytes")
    require_principals(call.world, document, "MalformedPolicy")
    for statement in policy.statements(document):
        _check_scope(statement, call.global_arn("s3", bucket.id))
        if bucket.blocks_public_policy and _is_public(statement):
            raise refusal("s3", "denied", "Public policies are blocked by the BlockPublicPolicy setting.")
    bucket.policy = document
    return Reply(204)


def _check_scope(statement: policy.Statement, arn: str) -> None:
    resources = policy.listed(statement.get("Resource", statement.get("NotResource")))
    if any(resource != arn and not resource.startswith(f"{arn}/") for resource in resources):
        raise ApiError("MalformedPolicy", "Policy has invalid resource")
    for action in policy.listed(statement.get("Action", [])):
        on_objects = action in ("s3:GetObject", "s3:PutObject", "s3:DeleteObject")
        if (on_objects and set(resources) == {arn}) or (action == "s3:ListBucket" and arn not in resources):
            raise ApiError("MalformedPolicy", "Action does not apply to any resource(s) in statement")


def _is_public(statement: policy.Statement) -> bool:
    confined = any(
        key.lower().startswith(("aws:principal", "aws:source", "aws:userid")) and "Not" not in operator
        for operator, tests in statement.get("Condition", {}).items()
        for key in tests
    )
    return statement["Effect"] == "Allow" and "*" in policy.principals(statement, "AWS") and not confined


@SERVICE.operation("GetBucketPolicy", "GET bucket?policy")
def get_bucket_policy(call: Call) -> Reply:
    if not (document := _bucket(call, "GetBucketPolicy").policy):
        raise ApiError("NoSuchBucketPolicy", "The bucket policy does not exist", 404)
    return Reply(
        200, json.dumps(_normal(document), separators=(",", ":")).encode(), {"Content-Type": "application/json"}
    )


def _normal(value: object) -> object:
    """S3 does not give back the text it was given: among other changes, a list of one string becomes the string."""
    if isinstance(value, dict):
        return {name: _normal(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return value[0] if len(value) == 1 and isinstance(value[0], str) else [_normal(inner) for inner in value]
    return value


@SERVICE.operation("PutPublicAccessBlock", "PUT bucket?publicAccessBlock", needs_checksum=True)
def put_public_access_block(call: Call) -> Reply:
    bucket = _bucket(call, "PutBucketPublicAccessBlock")
    body = read_xml(call, "PublicAccessBlockConfiguration", *BLOCKS)
    bucket.blocks_public_policy = body.findtext("BlockPublicPolicy") == "true"
    return Reply()
