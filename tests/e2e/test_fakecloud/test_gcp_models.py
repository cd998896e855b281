"""The check against Google's discovery documents must itself be able to fail."""

import copy

import pytest
from gcp_models import violations
from gcp_rig import COMPUTE
from google_requests import GLOBAL, ZONAL, bulk, properties

pytest.importorskip("googleapiclient")

SELECTION = "nextPageToken,unreachables,items/*/warning/code,items/*/instances(name,networkInterfaces/networkIP,zone)"


def test_violations_catches_planted_faults(paper_google):
    google = paper_google
    google.change("POST", f"{GLOBAL}/instanceTemplates", {"name": "t", "properties": properties()})
    own = {"sourceInstanceTemplate": "global/instanceTemplates/t", "instanceProperties": {"labels": {"a": "b"}}}
    google.change("POST", f"{ZONAL}/instances/bulkInsert", bulk(["a"]) | own)
    google.api("GET", f"{COMPUTE}/aggregated/instances", fields=SELECTION, returnPartialSuccess="true")
    google.api("GET", f"{ZONAL}/disks/absent", status=404)
    log = {call["action"]: call for call in google.control("GET", "calls?wire=1")}
    assert violations(list(log.values())) == []
    for action, side, part, old, new, expected in (
        ("instances.bulkInsert", "request", "target", "bulkInsert", "bulk", "no method"),
        ("instances.bulkInsert", "request", "body", "minCount", "least", "unknown"),
        ("instances.bulkInsert", "request", "body", '"count": "1"', '"count": 1', "type string"),
        ("instances.bulkInsert", "request", "body", '"count": "1"', '"count": "one"', "int64"),
        ("instances.bulkInsert", "reply", "body", '"RUNNING"', '"BUSY"', "enumeration"),
        ("instanceTemplates.insert", "request", "body", '"name": "t"', '"name": "T"', "does not match"),
        ("instances.aggregatedList", "request", "target", "networkIP", "address", "'address' is unknown"),
        ("instances.aggregatedList", "request", "target", "=true", "=yes", "not a boolean"),
        ("instances.aggregatedList", "request", "target", "returnPartial", "partial", "unknown"),
        ("instances.aggregatedList", "reply", "body", "networkIP", "ip", "unknown"),
        ("disks.get", "reply", "body", '"code"', '"number"', "without its code"),
    ):
        call = copy.deepcopy(log[action])
        call[side][part] = call[side][part].replace(old, new)
        assert expected in "".join(violations([call])), (action, new)
