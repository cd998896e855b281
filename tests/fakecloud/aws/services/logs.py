"""CloudWatch Logs: groups, streams and their events."""

from dataclasses import dataclass, field

from ..call import Call, request_tags, resource_tags
from ..errors import ApiError
from ..json_api import JsonService
from ..markup import View
from ..policy import Context
from ..records import Resource, Tags
from ..shapes import Params
from ..tagging import merge_tags, read_tags

SERVICE = JsonService("logs", "Logs_20140328", "InvalidParameterException")
DAYS = (1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653)


@dataclass(eq=False, repr=False, kw_only=True)
class LogGroup(Resource):
    """Known by its name."""

    kind = "log-group"
    days: int | None = None
    streams: dict[str, list[Params]] = field(default_factory=dict)


def _arn(call: Call, name: str) -> str:
    return call.arn("logs", f"log-group:{name}")


def _group(call: Call, params: Params, context: Context | None = None) -> LogGroup:
    name = params.get("logGroupName") or params["resourceArn"].removeprefix(_arn(call, ""))
    group = call.region.table(LogGroup).get(name)
    inside = f":log-stream:{params.get('logStreamName', '')}" if "logGroupName" in params else ""
    known = {**resource_tags("logs", group.tags if group else {}), **(context or {})}
    call.authorize(f"logs:{call.action}", _arn(call, name) + inside, known)
    if not group:
        raise ApiError("ResourceNotFoundException", "The specified log group does not exist.")
    return group


def _stream(call: Call, params: Params) -> list[Params]:
    if (events := _group(call, params).streams.get(params["logStreamName"])) is None:
        raise ApiError("ResourceNotFoundException", "The specified log stream does not exist.")
    return events


def _tags(params: Params) -> Tags:
    return read_tags("logs", [{"Key": key, "Value": value} for key, value in params.get("tags", {}).items()])


@SERVICE.action("CreateLogGroup", "logGroupName! tags*")
def create_log_group(call: Call, params: Params) -> None:
    name, tags = params["logGroupName"], _tags(params)
    for action in ("CreateLogGroup", "TagResource") if tags else ("CreateLogGroup",):
        call.authorize(f"logs:{action}", f"{_arn(call, name)}:log-stream:", request_tags(tags))
    if name in call.region.table(LogGroup):
        raise ApiError("ResourceAlreadyExistsException", "The specified log group already exists")
    call.region.add(LogGroup(id=name, birth=call.world.core.birth(), tags=tags))


@SERVICE.action("DescribeLogGroups", "logGroupNamePrefix nextToken limit#")
def describe_log_groups(call: Call, params: Params) -> View:
    call.authorize("logs:DescribeLogGroups", f"{_arn(call, '')}:log-stream:")
    prefix = params.get("logGroupNamePrefix", "")
    groups = [group for group in call.region.table(LogGroup).values() if group.id.startswith(prefix)]
    page, token = call.page(groups, lambda group: group.id, params.get("nextToken"), params.get("limit", 50))
    views = [
        {
            "logGroupName": group.id,
            "creationTime": int(group.birth.date * 1000),
            "retentionInDays": group.days,
            "arn": f"{_arn(call, group.id)}:*",
            "logGroupArn": _arn(call, group.id),
            "storedBytes": sum(len(event["message"]) for events in group.streams.values() for event in events),
        }
        for group in page
    ]
    return {"logGroups": views, "nextToken": token}


@SERVICE.action("DeleteLogGroup", "logGroupName!")
def delete_log_group(call: Call, params: Params) -> None:
    call.region.remove(_group(call, params))


@SERVICE.action("PutRetentionPolicy", "logGroupName! retentionInDays!#")
def put_retention_policy(call: Call, params: Params) -> None:
    if params["retentionInDays"] not in DAYS:
        raise ApiError("InvalidParameterException", f"Invalid retention value. Valid values are: {DAYS}")
    _group(call, params).days = params["retentionInDays"]


@SERVICE.action("DeleteRetentionPolicy", "logGroupName!")
def delete_retention_policy(call: Call, params: Params) -> None:
    _group(call, params).days = None


@SERVICE.action("ListTagsForResource", "resourceArn!")
def list_tags_for_resource(call: Call, params: Params) -> View:
    return {"tags": _group(call, params).tags or None}


@SERVICE.action("TagResource", "resourceArn! tags!*")
def tag_resource(call: Call, params: Params) -> None:
    group = _group(call, params, request_tags(_tags(params)))
    group.tags = merge_tags("logs", group.tags, _tags(params))


@SERVICE.action("UntagResource", "resourceArn! tagKeys![]")
def untag_resource(call: Call, params: Params) -> None:
    group = _group(call, params)
    group.tags = {key: value for key, value in group.tags.items() if key not in params["tagKeys"]}


@SERVICE.action("CreateLogStream", "logGroupName! logStreamName!")
def create_log_stream(call: Call, params: Params) -> None:
    streams = _group(call, params).streams
    if params["logStreamName"] in streams:
        raise ApiError("ResourceAlreadyExistsException", "The specified log stream already exists")
    streams[params["logStreamName"]] = []


@SERVICE.action("PutLogEvents", "logGroupName! logStreamName! logEvents![{timestamp!# message!}]")
def put_log_events(call: Call, params: Params) -> None:
    stream, events = _stream(call, params), params["logEvents"]
    stamps, sizes = [event["timestamp"] for event in events], [len(event["message"].encode()) for event in events]
    if not 1 <= len(events) <= 10000 or 0 in sizes or sum(sizes) + 26 * len(sizes) > 1 << 20:
        raise ApiError("InvalidParameterException", "A batch has 1 to 10000 events that say something, and 1 MiB")
    if stamps != sorted(stamps):
        raise ApiError("InvalidParameterException", "Log events in a single request must be in chronological order.")
    stream += events


@SERVICE.action("GetLogEvents", "logGroupName! logStreamName! startFromHead?")
def get_log_events(call: Call, params: Params) -> View:
    return {"events": _stream(call, params)}
