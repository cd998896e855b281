"""CloudWatch's alarms and dashboards, as records. It speaks the query protocol and JSON 1.0, as newer SDKs do."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from ...httpd import Reply, Request
from ..call import Call, request_tags, resource_tags
from ..errors import ApiError
from ..json_api import Handler, JsonService
from ..markup import View
from ..query import QueryService
from ..records import Resource
from ..shapes import Params
from ..tagging import merge_tags, read_tags
from ..world import Region

TAGS = "Tags[{Key! Value!}]"


@dataclass(eq=False, repr=False, kw_only=True)
class Alarm(Resource):
    kind = "alarm"
    settings: Params


@dataclass(eq=False, repr=False, kw_only=True)
class Dashboard(Resource):
    kind = "dashboard"
    settings: Params


class CloudWatchService:
    def __init__(self) -> None:
        self._query = QueryService("monitoring", "2010-08-01", "http://monitoring.amazonaws.com/doc/2010-08-01/")
        self._json = JsonService("monitoring", "GraniteServiceVersion20100801")
        self._json.CONTENT_TYPE = "application/x-amz-json-1.0"

    def refuse(self, error: ApiError, request_id: str) -> Reply:
        return self._query.refuse(error, request_id)

    def action(self, name: str, parameters: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self._query.action(name, parameters)(handler)
            return self._json.action(name, parameters)(handler)

        return register

    def _for(self, request: Request) -> QueryService | JsonService:
        return self._json if "x-amz-target" in request.headers else self._query

    def identify(self, request: Request) -> tuple[str, bool]:
        return self._for(request).identify(request)

    def run(self, call: Call) -> Callable[[], Reply]:
        service = self._for(call.request)
        try:
            return service.run(call)
        except ApiError as error:
            call.entry.error, reply = error.code, service.refuse(error, call.id)
            return lambda: reply


SERVICE = CloudWatchService()


def _home(call: Call, kind: type[Alarm | Dashboard]) -> Region:
    return call.region if kind is Alarm else call.world.region(call.region.partition.iam_region)


def _arn(call: Call, kind: type[Alarm | Dashboard], name: str) -> str:
    return (
        call.arn("cloudwatch", f"alarm:{name}") if kind is Alarm else call.global_arn("cloudwatch", f"dashboard/{name}")
    )


def _permitted(call: Call, kind: type[Alarm | Dashboard], name: str) -> Alarm | Dashboard | None:
    found: Alarm | Dashboard | None = _home(call, kind).table(kind).get(name)  # type: ignore[assignment]
    known = resource_tags("cloudwatch", found.tags if found else {})
    call.authorize(f"cloudwatch:{call.action}", _arn(call, kind, name), known)
    return found


def _put(call: Call, kind: type[Alarm | Dashboard], name: str, params: Params) -> None:
    """Tags count only for a new one."""
    tags = read_tags("monitoring", params.pop("Tags", []))
    if found := _permitted(call, kind, name):
        found.settings = params
        return
    if tags:
        call.authorize("cloudwatch:TagResource", _arn(call, kind, name), request_tags(tags))
    _home(call, kind).add(kind(id=name, birth=call.world.core.birth(), tags=tags, settings=params))


def _existing(
    call: Call, kind: type[Alarm | Dashboard], name: str, code: str = "ResourceNotFound"
) -> Alarm | Dashboard:
    if not (found := _permitted(call, kind, name)):
        raise ApiError(code, f"The {kind.kind} {name} does not exist", 404)
    return found


def _tagged(call: Call, params: Params) -> Alarm | Dashboard:
    kinds: tuple[type[Alarm] | type[Dashboard], ...] = (Alarm, Dashboard)
    for kind in kinds:
        if params["ResourceARN"].startswith(prefix := _arn(call, kind, "")):
            return _existing(call, kind, params["ResourceARN"].removeprefix(prefix), "ResourceNotFoundException")
    raise ApiError("InvalidParameterValue", f"The ARN {params['ResourceARN']} is not valid")


@SERVICE.action(
    "PutMetricAlarm",
    f"""AlarmName! AlarmDescription Namespace! MetricName! Dimensions[{{Name! Value!}}] Period!# EvaluationPeriods!#
    Statistic!=SampleCount|Average|Sum|Minimum|Maximum Threshold!% AlarmActions[] {TAGS}
    ComparisonOperator!=GreaterThanOrEqualToThreshold|GreaterThanThreshold|LessThanThreshold""",
)
def put_metric_alarm(call: Call, params: Params) -> None:
    _put(call, Alarm, params["AlarmName"], params)


@SERVICE.action("DescribeAlarms", "AlarmNamePrefix NextToken MaxRecords#")
def describe_alarms(call: Call, params: Params) -> View:
    call.authorize("cloudwatch:DescribeAlarms", _arn(call, Alarm, "*"))
    alarms = [one for one in call.region.table(Alarm).values() if one.id.startswith(params.get("AlarmNamePrefix", ""))]
    page, token = call.page(alarms, lambda one: one.id, params.get("NextToken"), params.get("MaxRecords", 50))
    views = [{**one.settings, "AlarmArn": _arn(call, Alarm, one.id), "StateValue": "INSUFFICIENT_DATA"} for one in page]
    return {"MetricAlarms": views, "NextToken": token}


@SERVICE.action("DeleteAlarms", "AlarmNames![]")
def delete_alarms(call: Call, params: Params) -> None:
    for alarm in [_existing(call, Alarm, name) for name in params["AlarmNames"]]:
        call.region.remove(alarm)


@SERVICE.action("PutDashboard", f"DashboardName! DashboardBody! {TAGS}")
def put_dashboard(call: Call, params: Params) -> View:
    try:
        widgets = json.loads(params["DashboardBody"])["widgets"]
        is_whole = all(widget["properties"]["markdown" if widget["type"] == "text" else "region"] for widget in widgets)
    except (ValueError, KeyError, TypeError, AttributeError):
        is_whole = False
    if not is_whole or not re.fullmatch(r"[\w-]{1,255}", params["DashboardName"]):
        raise ApiError("InvalidParameterInput", "The dashboard's name or body is not valid")
    _put(call, Dashboard, params["DashboardName"], params)
    return {"DashboardValidationMessages": []}


@SERVICE.action("GetDashboard", "DashboardName!")
def get_dashboard(call: Call, params: Params) -> View:
    found = _existing(call, Dashboard, params["DashboardName"])
    return {**found.settings, "DashboardArn": _arn(call, Dashboard, found.id)}


@SERVICE.action("DeleteDashboards", "DashboardNames![]")
def delete_dashboards(call: Call, params: Params) -> View:
    for dashboard in [_existing(call, Dashboard, name) for name in params["DashboardNames"]]:
        _home(call, Dashboard).remove(dashboard)
    return {}


@SERVICE.action("ListTagsForResource", "ResourceARN!")
def list_tags_for_resource(call: Call, params: Params) -> View:
    return {"Tags": [{"Key": key, "Value": value} for key, value in _tagged(call, params).tags.items()]}


@SERVICE.action("TagResource", f"ResourceARN! {TAGS}")
def tag_resource(call: Call, params: Params) -> View:
    found = _tagged(call, params)
    found.tags = merge_tags("monitoring", found.tags, read_tags("monitoring", params.get("Tags", [])))
    return {}


@SERVICE.action("UntagResource", "ResourceARN! TagKeys![]")
def untag_resource(call: Call, params: Params) -> View:
    found = _tagged(call, params)
    found.tags = {key: value for key, value in found.tags.items() if key not in params["TagKeys"]}
    return {}
