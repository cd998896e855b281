"""The Price List API, and EC2's Spot prices. The figures are made up; the attributes are AWS's."""

import json
from collections.abc import Iterator
from typing import Any

from . import ec2
from .call import Call
from .ec2.common import PAGED, paged
from .ec2.instance_types import INSTANCE_TYPES
from .errors import ApiError
from .json_api import JsonService
from .markup import View
from .shapes import Params

SERVICE = JsonService("pricing", "AWSPriceListService", "InvalidParameterException")
REGIONS = ("us-east-1", "eu-central-1", "ap-south-1")
VOLUMES = {"standard": 0.05, "gp2": 0.1, "gp3": 0.08, "io1": 0.125, "io2": 0.125, "st1": 0.045, "sc1": 0.015}
LUSTRE = {50: 0.14, 100: 0.19, 200: 0.29, 125: 0.145, 250: 0.21, 500: 0.34, 1000: 0.6}

# Its attributes, its unit and its price.
Product = tuple[dict[str, str], str, float]


def _instances(only: str | None) -> Iterator[Product]:
    for name, shape in INSTANCE_TYPES.items():
        if only not in (None, name):
            continue
        price = 0.05 * shape.vcpus + 0.5 * shape.gpus
        plain = {"instanceType": name, "operatingSystem": "Linux", "preInstalledSw": "NA"}
        plain |= {"productFamily": "Compute Instance", "tenancy": "Shared", "capacitystatus": "Used"}
        yield plain, "Hrs", price
        yield plain | {"marketoption": "CapacityBlock"}, "Hrs", 0
        for other in ({"operatingSystem": "Windows"}, {"tenancy": "Dedicated"}, {"preInstalledSw": "SQL Std"}):
            yield plain | other, "Hrs", 2 * price


def _products(service: str, instance_type: str | None) -> Iterator[Product]:
    storage = {"productFamily": "Storage"}
    if service == "AmazonEC2":
        yield from _instances(instance_type)
        yield from ((storage | {"volumeApiName": name}, "GB-Mo", price) for name, price in VOLUMES.items())
        for name, price in ("gp3", 0.005), ("io1", 0.065), ("io2", 0.065), ("io2", 0.046):
            yield {"productFamily": "System Operation", "volumeApiName": name}, "IOPS-Mo", price
        yield {"productFamily": "Provisioned Throughput", "volumeApiName": "gp3"}, "GiBps-mo", 40.96
    elif service == "AmazonEFS":
        yield storage | {"storageClass": "General Purpose"}, "GB-Mo", 0.3
        yield storage | {"storageClass": "Infrequent Access"}, "GB-Mo", 0.025
        yield {"productFamily": "Provisioned Throughput"}, "MiBps-Mo", 6
    elif service == "AmazonFSx":
        lustre = storage | {"fileSystemType": "Lustre", "storageType": "SSD", "cacheType": "N/A"}
        yield lustre | {"deploymentOption": "Single-AZ"}, "GB-Mo", 0.14
        for speed, price in LUSTRE.items():
            yield lustre | {"deploymentOption": "Persistent", "throughputCapacity": str(speed)}, "GB-Mo", price


def _offer(product: Product) -> str:
    attributes, unit, price = product
    tiers = {"SKU.TERM.RATE": {"unit": unit, "pricePerUnit": {"USD": f"{price:.10f}"}}}
    upfront = {"SKU.YEAR.FEE": {"unit": "Quantity", "pricePerUnit": {"USD": "999"}}}
    terms = {
        "OnDemand": {"SKU.TERM": {"priceDimensions": tiers}},
        "Reserved": {"SKU.YEAR": {"priceDimensions": upfront}},
    }
    return json.dumps({"product": {"attributes": attributes}, "terms": terms})


@SERVICE.action("GetProducts", "ServiceCode! Filters[{Type!=TERM_MATCH Field! Value!}] NextToken")
def get_products(call: Call, params: Params) -> dict[str, Any]:
    call.authorize("pricing:GetProducts", "*")
    asked = {each["Field"]: each["Value"] for each in params.get("Filters", [])}
    if call.region.name not in REGIONS:
        raise ApiError("InvalidParameterException", f"The Price List API has no endpoint in {call.region.name}")
    if not asked.pop("regionCode", None):
        raise ApiError("InvalidParameterException", "fakecloud lists the products of one regionCode at a time")
    products = _products(params["ServiceCode"], asked.get("instanceType"))
    offers = [_offer(product) for product in products if asked.items() <= product[0].items()]
    page, token = call.page(offers, str, params.get("NextToken"), 100)
    return {"FormatVersion": "aws_v1", "PriceList": page, "NextToken": token}


@ec2.SERVICE.action("DescribeSpotPriceHistory", f"InstanceType![] ProductDescription![] StartTime! {PAGED}")
def describe_spot_price_history(call: Call, params: Params) -> View:
    """The first zone is the dearest."""
    offers = [
        (name, zone, INSTANCE_TYPES[name].spot_price * (1 - 0.1 * rank))
        for name in params["InstanceType"]
        if name in INSTANCE_TYPES and "Linux/UNIX" in params["ProductDescription"]
        for rank, zone in enumerate(call.region.zones)
    ]
    page, token = paged(call, params, offers, str)
    views = [
        {"instanceType": name, "availabilityZone": zone, "spotPrice": f"{price:.6f}"} for name, zone, price in page
    ]
    return {"spotPriceHistorySet": views, "nextToken": token}
