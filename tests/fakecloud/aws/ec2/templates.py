"""Launch templates. As in AWS, what a template names is not looked up until a launch."""

import re

from ..call import Call
from ..errors import ApiError
from ..markup import View, timestamp
from ..records import Template
from ..shapes import Params
from ..world import new_id
from .common import (
    PAGED,
    SERVICE,
    TAG_SPECIFICATION,
    Filters,
    conflict,
    find,
    invalid,
    once,
    paged,
    permit,
    permit_creation,
    select,
    tag_set,
    tags_by_kind,
    visible,
)
from .launch import LAUNCH_DATA, TAGGABLE, decode_user_data

NAMED = "LaunchTemplateId LaunchTemplateName"
CONTENT = f"LaunchTemplateData!{{{LAUNCH_DATA}}} VersionDescription ClientToken"
# Where a reply's name is not the request's with a small first letter.
REPLY_NAMES = {
    "BlockDeviceMapping": "blockDeviceMappingSet",
    "NetworkInterface": "networkInterfaceSet",
    "SecurityGroupId": "securityGroupIdSet",
    "Tag": "tagSet",
    "TagSpecification": "tagSpecificationSet",
}


def _by_name(call: Call, name: str) -> Template:
    for template in visible(call, Template):
        if template.name == name:
            return template
    message = f"The specified launch template, with template name {name}, does not exist."
    raise ApiError("InvalidLaunchTemplateName.NotFoundException", message)


def find_template(call: Call, params: Params) -> Template:
    if ("LaunchTemplateId" in params) == ("LaunchTemplateName" in params):
        raise conflict("Specify either a launch template's ID or its name")
    if "LaunchTemplateId" in params:
        return find(call, Template, params["LaunchTemplateId"])
    return _by_name(call, params["LaunchTemplateName"])


def version_number(template: Template, version: str) -> int:
    text = {"$Default": "1", "$Latest": str(len(template.versions))}.get(version, version)
    if not text.isdecimal() or not 1 <= int(text) <= len(template.versions):
        message = f"Could not find launch template version {version} for {template.id}"
        raise ApiError("InvalidLaunchTemplateId.VersionNotFound", message)
    return int(text)


def _checked_data(params: Params) -> Params:
    data: Params = params["LaunchTemplateData"]
    if len(params.get("VersionDescription", "")) > 255:
        raise invalid("A version description has at most 255 characters")
    decode_user_data(data)
    tags_by_kind(data, *TAGGABLE)
    return data


def _view(template: Template) -> View:
    return {
        "launchTemplateId": template.id,
        "launchTemplateName": template.name,
        "createTime": timestamp(template.birth.date),
        "createdBy": template.creator,
        "defaultVersionNumber": 1,
        "latestVersionNumber": len(template.versions),
        "tagSet": tag_set(template.tags),
    }


def as_reply(value: object, parent: str = "") -> object:
    if isinstance(value, list):
        return [as_reply(inner, parent) for inner in value]
    if not isinstance(value, dict):
        return value
    view: View = {}
    for name, inner in value.items():
        if (parent, name) == ("NetworkInterface", "SecurityGroupId"):
            view["groupSet"] = {"groupId": tuple(inner)}
        else:
            view[REPLY_NAMES.get(name, name[0].lower() + name[1:])] = as_reply(inner, name)
    return view


def _version_view(template: Template, number: int) -> View:
    data, description = template.versions[number - 1]
    return {
        "launchTemplateId": template.id,
        "launchTemplateName": template.name,
        "versionNumber": number,
        "versionDescription": description,
        "createTime": timestamp(template.birth.date),
        "createdBy": template.creator,
        "defaultVersion": number == 1,
        "launchTemplateData": as_reply(data),
    }


@SERVICE.action("CreateLaunchTemplate", f"LaunchTemplateName! {CONTENT} {TAG_SPECIFICATION}")
def create_launch_template(call: Call, params: Params) -> View:
    def make() -> View:
        tags, name = permit_creation(call, params, Template), params["LaunchTemplateName"]
        if not re.fullmatch(r"[a-zA-Z0-9()./_-]{3,128}", name):
            raise ApiError("InvalidLaunchTemplateName.MalformedException", f"The name '{name}' is not valid")
        if any(template.name == name for template in call.region.table(Template).values()):
            raise ApiError("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.")
        template = Template(
            id=new_id("lt"),
            birth=call.world.core.birth(),
            tags=tags,
            name=name,
            creator=call.subject.session_arn,
            versions=[(_checked_data(params), params.get("VersionDescription"))],
        )
        return {"launchTemplate": _view(call.region.add(template))}

    return once(call, params, make)


@SERVICE.action("CreateLaunchTemplateVersion", f"{NAMED} SourceVersion {CONTENT}")
def create_launch_template_version(call: Call, params: Params) -> View:
    def make() -> View:
        template = find_template(call, params)
        permit(call, template)
        data = _checked_data(params)
        if "SourceVersion" in params:
            data = {**template.versions[version_number(template, params["SourceVersion"]) - 1][0], **data}
        template.versions.append((data, params.get("VersionDescription")))
        return {"launchTemplateVersion": _version_view(template, len(template.versions))}

    return once(call, params, make)


@SERVICE.action("DescribeLaunchTemplates", f"LaunchTemplateId[] LaunchTemplateName[] {PAGED}")
def describe_launch_templates(call: Call, params: Params) -> View:
    named = [find(call, Template, one) for one in params.get("LaunchTemplateId", [])]
    named += [_by_name(call, one) for one in params.get("LaunchTemplateName", [])]
    filters: Filters[Template] = {"launch-template-name": lambda template: template.name}
    found = select(call, params, named or visible(call, Template), filters)
    page, token = paged(call, params, found, lambda template: template.id, 1, 200)
    return {"launchTemplates": [_view(template) for template in page], "nextToken": token}


@SERVICE.action("DescribeLaunchTemplateVersions", f"{NAMED} LaunchTemplateVersion[] NextToken MaxResults#")
def describe_launch_template_versions(call: Call, params: Params) -> View:
    template = find_template(call, params)
    named = {version_number(template, one) for one in params.get("LaunchTemplateVersion", [])}
    numbers = select(call, params, named or range(1, len(template.versions) + 1), {})
    page, token = paged(call, params, numbers, lambda number: str(10**9 - 1 - number), 1, 200)  # newest first
    return {"launchTemplateVersionSet": [_version_view(template, number) for number in page], "nextToken": token}


@SERVICE.action("DeleteLaunchTemplate", NAMED)
def delete_launch_template(call: Call, params: Params) -> View:
    template = find_template(call, params)
    permit(call, template)
    call.region.remove(template)
    return {"launchTemplate": _view(template)}
