"""Hosted zones and their simple records. Nothing answers DNS queries."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring

from ...httpd import Reply, Request
from ..call import Call
from ..errors import ApiError, refusal
from ..markup import View, timestamp, xml_reply
from ..policy import Context
from ..query import QueryService
from ..records import Resource, Vpc
from ..shapes import Params, read_form
from ..tagging import merge_tags, read_tags

VERSION = "2013-04-01"
NAMESPACE = f"https://route53.amazonaws.com/doc/{VERSION}/"
SIGNING_REGIONS = ("us-east-1", "cn-northwest-1", "us-gov-west-1")
LISTS = ("AddTags", "Changes", "RemoveTagKeys", "ResourceRecords")
Handler = Callable[[Call, Params], View]


@dataclass(eq=False, repr=False, kw_only=True)
class Zone(Resource):
    kind = "hosted-zone"
    name: str
    reference: str
    vpc: str = ""
    comment: str = ""
    records: dict[tuple[str, str], tuple[int, list[str]]] = field(default_factory=dict)  # TTL and values

    def __post_init__(self) -> None:
        self.records[self.name, "NS"] = (172800, ["ns-0.awsdns-00.com."])
        self.records[self.name, "SOA"] = (900, ["ns-0.awsdns-00.com. hostmaster.amazon.com. 1 7200 900 1209600 86400"])


def _flattened(element: Element, path: str) -> dict[str, str]:
    """As a query's form, so that the same declarations serve."""
    form: dict[str, str] = {}
    for number, child in enumerate(element, 1):
        is_item = element.tag.rpartition("}")[2] in LISTS
        name = f"{path}member.{number}" if is_item else path + child.tag.removeprefix(f"{{{NAMESPACE}}}")
        form |= _flattened(child, f"{name}.") if len(child) else {name: child.text or ""}
    return form


class Route53Service:
    def __init__(self) -> None:
        self._routes: dict[str, tuple[re.Pattern[str], str, Handler]] = {}

    def refuse(self, error: ApiError, request_id: str) -> Reply:
        return QueryService("route53", VERSION, NAMESPACE).refuse(error, request_id)

    def route(self, name: str, line: str, parameters: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            pattern = line.replace(" ", f" /{VERSION}/").replace("{Id}", "(?P<Id>[^/]+)")
            self._routes[name] = (re.compile(pattern + "/?"), parameters, handler)
            return handler

        return register

    def identify(self, request: Request) -> tuple[str, bool]:
        names = (name for name, route in self._routes.items() if route[0].fullmatch(f"{request.method} {request.path}"))
        return next(names, ""), bool(request.query.keys() & {"hostedzoneid", "type", "marker"})

    def run(self, call: Call) -> Callable[[], Reply]:
        request = call.request
        if call.region.name not in SIGNING_REGIONS:
            raise refusal("route53", "signature", "Credential should be scoped to a valid region.")
        if call.action not in self._routes:
            raise refusal("route53", "action", f"There is no operation {request.method} {request.path}")
        pattern, parameters, handler = self._routes[call.action]
        placed = pattern.fullmatch(f"{request.method} {request.path}")
        form = {name: unquote(text) for name, text in (placed.groupdict() if placed else {}).items()} | request.query
        if request.body:
            try:
                root = fromstring(request.body)
            except ParseError:
                raise ApiError("InvalidInput", "Could not parse XML") from None
            if root.tag != f"{{{NAMESPACE}}}{call.action}Request":
                raise ApiError("InvalidInput", f"The root element {root.tag} is not expected")
            form |= _flattened(root, "")
        view = handler(call, read_form(form, parameters, ec2=False))
        reply = xml_reply(f"{call.action}Response", view, NAMESPACE)
        if call.action == "CreateHostedZone":
            reply.status = 201
            reply.headers["Location"] = f"https://route53.amazonaws.com/{VERSION}{view['HostedZone']['Id']}"
        return lambda: reply


SERVICE = Route53Service()


def _full(name: str) -> str:
    return name.lower().removesuffix(".") + "."


def _order(name: str) -> str:
    return "".join(f"{label}." for label in reversed(name.removesuffix(".").split(".")))


def _zone(call: Call, params: Params, context: Context | None = None) -> Zone:
    arn = f"arn:{call.region.partition.name}:route53:::hostedzone/{params['Id']}"
    call.authorize(f"route53:{call.action}", arn, context)
    if not (zone := call.region.table(Zone).get(params["Id"])):
        raise ApiError("NoSuchHostedZone", f"No hosted zone found with ID: {params['Id']}", 404)
    return zone


def _view(zone: Zone) -> View:
    return {
        "Id": f"/hostedzone/{zone.id}",
        "Name": zone.name,
        "CallerReference": zone.reference,
        "Config": {"Comment": zone.comment or None, "PrivateZone": True},
        "ResourceRecordSetCount": len(zone.records),
    }


def _change_info(call: Call) -> View:
    return {
        "Id": f"/change/C{call.id[:12].upper()}",
        "Status": "PENDING",
        "SubmittedAt": timestamp(call.world.core.now()),
    }


def _size(call: Call, params: Params, most: int) -> int:
    return int(min(params.get("maxitems", most), most, call.world.core.settings.page_size or most))


@SERVICE.route(
    "CreateHostedZone",
    "POST hostedzone",
    "Name! CallerReference! VPC!{VPCRegion! VPCId!} HostedZoneConfig{Comment PrivateZone?}",
)
def create_hosted_zone(call: Call, params: Params) -> View:
    call.authorize("route53:CreateHostedZone", "*")
    call.authorize("ec2:DescribeVpcs", "*")
    name, reference, vpc = _full(params["Name"]), params["CallerReference"], params["VPC"]["VPCId"]
    if vpc not in call.world.region(params["VPC"]["VPCRegion"]).table(Vpc):
        raise ApiError("InvalidVPCId", f"The VPC: {vpc} that you provided is not authorized to make the association.")
    # Also after its zone has been deleted.
    if ("CreateHostedZone", reference) in call.region.by_token:
        raise ApiError("HostedZoneAlreadyExists", "A hosted zone has already been created with that reference.", 409)
    if any((zone.name, zone.vpc) == (name, vpc) for zone in call.region.table(Zone).values()):
        raise ApiError("ConflictingDomainExists", f"The VPC {vpc} is already associated with a zone of that name.")
    call.region.by_token["CreateHostedZone", reference] = (params, None)
    zone = Zone(
        id=f"Z{os.urandom(9).hex().upper()}",
        birth=call.world.core.birth(),
        name=name,
        reference=reference,
        vpc=vpc,
        comment=params.get("HostedZoneConfig", {}).get("Comment", ""),
    )
    return {
        "HostedZone": _view(call.region.add(zone)),
        "ChangeInfo": _change_info(call),
        "DelegationSet": {"NameServers": {"NameServer": tuple(zone.records[name, "NS"][1])}},
        "VPC": params["VPC"],
    }


@SERVICE.route("GetHostedZone", "GET hostedzone/{Id}", "Id!")
def get_hosted_zone(call: Call, params: Params) -> View:
    return {"HostedZone": _view(_zone(call, params))}


@SERVICE.route("ListHostedZonesByName", "GET hostedzonesbyname", "dnsname hostedzoneid maxitems#")
def list_hosted_zones_by_name(call: Call, params: Params) -> View:
    call.authorize("route53:ListHostedZonesByName", "*")
    start = (_order(params["dnsname"].lower()) if "dnsname" in params else "", params.get("hostedzoneid", ""))
    zones = {(_order(zone.name), zone.id): zone for zone in call.region.table(Zone).values()}
    rest, size = [zones[key] for key in sorted(zones) if key >= start], _size(call, params, 100)
    following = {"NextDNSName": rest[size].name, "NextHostedZoneId": rest[size].id} if len(rest) > size else {}
    page = {"HostedZone": tuple(map(_view, rest[:size]))}
    return {"HostedZones": page, "IsTruncated": bool(following), **following, "MaxItems": size}


@SERVICE.route("DeleteHostedZone", "DELETE hostedzone/{Id}", "Id!")
def delete_hosted_zone(call: Call, params: Params) -> View:
    zone = _zone(call, params)
    if zone.records.keys() - {(zone.name, "NS"), (zone.name, "SOA")}:
        raise ApiError("HostedZoneNotEmpty", "The hosted zone contains non-required resource record sets.")
    call.region.remove(zone)
    return {"ChangeInfo": _change_info(call)}


@SERVICE.route("ListResourceRecordSets", "GET hostedzone/{Id}/rrset", "Id! name type maxitems#")
def list_resource_record_sets(call: Call, params: Params) -> View:
    zone, size = _zone(call, params), _size(call, params, 300)
    start = (_order(params["name"].lower()) if "name" in params else "", params.get("type", ""))
    rest = [key[1:] for key in sorted((_order(name), kind, name) for name, kind in zone.records) if key[:2] >= start]
    views = tuple(
        {
            "Name": name,
            "Type": kind,
            "TTL": zone.records[name, kind][0],
            "ResourceRecords": {"ResourceRecord": tuple({"Value": value} for value in zone.records[name, kind][1])},
        }
        for kind, name in rest[:size]
    )
    following = {"NextRecordName": rest[size][1], "NextRecordType": rest[size][0]} if len(rest) > size else {}
    page = {"ResourceRecordSet": views}
    return {"ResourceRecordSets": page, "IsTruncated": bool(following), **following, "MaxItems": size}


@SERVICE.route(
    "ChangeResourceRecordSets",
    "POST hostedzone/{Id}/rrset",
    """Id! ChangeBatch!{Comment Changes![{
        Action!=CREATE|DELETE|UPSERT ResourceRecordSet!{Name! Type!=A|CNAME|TXT TTL!# ResourceRecords![{Value!}]}
    }]}""",
)
def change_resource_record_sets(call: Call, params: Params) -> View:
    """All of a batch, or none."""
    changes = [(change["Action"], change["ResourceRecordSet"]) for change in params["ChangeBatch"]["Changes"]]
    names = [_full(record["Name"])[:-1] for _, record in changes]
    zone = _zone(call, params, {"route53:ChangeResourceRecordSetsNormalizedRecordNames": names})
    if sum(len(record["ResourceRecords"]) * (1 + (action == "UPSERT")) for action, record in changes) > 1000:
        raise ApiError("InvalidChangeBatch", "Number of records limit of 1000 exceeded.")
    records = dict(zone.records)
    for action, record in changes:
        key = (_full(record["Name"]), record["Type"])
        content = (record["TTL"], [each["Value"] for each in record["ResourceRecords"]])
        if not f".{key[0]}".endswith(f".{zone.name}"):
            raise ApiError("InvalidChangeBatch", f"RRSet with DNS name {key[0]} is not permitted in zone {zone.name}")
        if action == "CREATE" and key in records:
            raise ApiError("InvalidChangeBatch", f"Tried to create resource record set {key} but it already exists")
        if action == "DELETE" and records.pop(key, None) != content:
            raise ApiError("InvalidChangeBatch", f"Tried to delete resource record set {key} but it was not found")
        if action != "DELETE":
            records[key] = content
    zone.records = records
    return {"ChangeInfo": _change_info(call)}


@SERVICE.route("ListTagsForResource", "GET tags/hostedzone/{Id}", "Id!")
def list_tags_for_resource(call: Call, params: Params) -> View:
    zone = _zone(call, params)
    tags = {"Tag": tuple({"Key": key, "Value": value} for key, value in zone.tags.items())} if zone.tags else None
    return {"ResourceTagSet": {"ResourceType": "hostedzone", "ResourceId": zone.id, "Tags": tags}}


@SERVICE.route("ChangeTagsForResource", "POST tags/hostedzone/{Id}", "Id! AddTags[{Key! Value}] RemoveTagKeys[]")
def change_tags_for_resource(call: Call, params: Params) -> View:
    zone, added, removed = _zone(call, params), params.get("AddTags", []), params.get("RemoveTagKeys", [])
    if max(len(added), len(removed)) > 10:
        raise ApiError("InvalidInput", "A call adds or removes at most 10 tags")
    kept = {key: value for key, value in zone.tags.items() if key not in removed}
    zone.tags = merge_tags("route53", kept, read_tags("route53", added))
    return {}
