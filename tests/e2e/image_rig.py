"""Image files, and scripts that play with kernels. A sandbox has no kernel of its own, so these are only files."""

import json
from typing import Any

from rig import Document, Operator

OLD, NEW = "99.9.0-1-lab", "99.15.0-2-lab"


def kernel(release: str, *modules: str) -> str:
    index = "".join(f"extra/{module}.ko.xz:\\n" for module in modules)
    return (
        f"mkdir -p /boot /lib/modules/{release}; touch /boot/vmlinuz-{release}\n"
        f"printf '{index}' > /lib/modules/{release}/modules.dep\n"
    )


def image_file(
    operator: Operator, name: str, parent: str, scripts: dict[str, str], build: Document | None = None, **top: Any
) -> str:
    """Writes it and its scripts, and gives its path."""
    components = [
        {"Type": "script", "Value": operator.write(each, f"set -e\n{text}\n").name} for each, text in scripts.items()
    ]
    build = {"InstanceType": "c5.large", "ParentImage": parent, **(build or {})}
    if components := components + build.get("Components", []):
        build["Components"] = components
    return operator.write(f"{name}.yaml", {"Build": build, **top}).name


def image(operator: Operator, verb: str, *arguments: object, status: int | None = 0) -> Document:
    document: Document = json.loads(operator.run("image", verb, "--json", "--yes", *arguments, status=status).stdout)
    return document


def codes(answer: Document) -> list[str]:
    return [finding["code"] for finding in answer["findings"]]


def end_aws_builder(cloud: Any, aws: Any, report: Document) -> None:
    """A builder on paper is only a record, so this says its last words and powers it off."""
    (builder,) = [each for each in cloud.control("GET", "instances") if each["state"] != "terminated"]
    (bucket,) = [name for kind, name in cloud.resources() if kind == "bucket"]
    text = json.dumps({"format": 1, "token": builder["tags"]["neap:build"], **report})
    aws("s3").put_object(Bucket=bucket, Key="reports/builder.json", Body=text)
    aws("ec2").stop_instances(InstanceIds=[builder["id"]])
