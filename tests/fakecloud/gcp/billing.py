"""The Cloud Billing Catalog. The figures are made up; the descriptions are in Google's wording."""

from collections.abc import Iterator

from . import paging
from .errors import ApiError, Json
from .methods import Call, method
from .places import REGIONS

FAMILIES = ("N1 Predefined Instance", "Compute optimized", "N2D AMD Instance", "C2D AMD Instance")
PLAIN_FAMILIES = ("E2", "N2", "C3", "H3", "G2", "A2")
GPUS = {"Nvidia Tesla T4": 0.35, "Nvidia L4": 0.56, "Nvidia Tesla A100": 2.9}
DISKS = {"Storage PD Capacity": 0.04, "Balanced PD Capacity": 0.1, "SSD backed PD Capacity": 0.17}
FILESTORE = {"Basic HDD (Standard)": 0.16, "Basic SSD (Premium)": 0.3, "Zonal and High Scale": 0.25}


def _sku(description: str, unit: str, price: float, usage: str = "OnDemand") -> Json:
    units, nanos = divmod(round(price * 1e9), 10**9)
    tiers = [{"unitPrice": {"currencyCode": "USD", "units": str(units), "nanos": nanos}}]
    return {
        "description": description,
        "category": {"usageType": usage},
        "serviceRegions": list(REGIONS),
        "pricingInfo": [{"pricingExpression": {"usageUnit": unit, "tieredRates": tiers}}],
    }


def _compute_engine() -> Iterator[Json]:
    for family in (*FAMILIES, *(f"{name} Instance" for name in PLAIN_FAMILIES)):
        for part, unit, price in ("Core", "h", 0.03), ("Ram", "GiBy.h", 0.005):
            yield _sku(f"{family} {part} running in Americas", unit, price)
            yield _sku(f"Spot Preemptible {family} {part} running in Americas", unit, price / 4, "Preemptible")
    for gpu, price in GPUS.items():
        yield _sku(f"{gpu} GPU running in Americas", "h", price)
        yield _sku(f"{gpu} GPU attached to Spot Preemptible VMs running in Americas", "h", price / 4, "Preemptible")
    yield from (_sku(disk, "GiBy.mo", price) for disk, price in DISKS.items())


SKUS = {
    "6F81-5844-456A": list(_compute_engine()),
    "D97E-AB26-5D95": [_sku(f"Filestore Capacity {tier} Iowa", "GiBy.mo", price) for tier, price in FILESTORE.items()],
}


@method("cloudbilling:services.skus.list", "GET services/{service}/skus", "pageSize pageToken")
def list_skus(call: Call) -> Json:
    if call.parts["service"] not in SKUS:
        raise ApiError(404, "notFound", "Requested entity was not found.")
    skus = {sku["description"]: sku for sku in SKUS[call.parts["service"]]}
    page, token = paging.page(call, skus, "pageSize", 5000)
    return {"skus": list(page.values()), "nextPageToken": token or ""}
