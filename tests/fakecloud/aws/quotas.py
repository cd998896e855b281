"""Service Quotas. A quota is only reported: no launch is held to it."""

from typing import Any

from .call import Call
from .errors import ApiError
from .json_api import JsonService
from .shapes import Params

SERVICE = JsonService("servicequotas", "ServiceQuotasV20190624", "IllegalArgumentException")
AMPLE = 10_000_000
GROUPS_ON_AN_INTERFACE = "L-2AFB9258"


@SERVICE.action("GetServiceQuota", "ServiceCode! QuotaCode!")
def get_service_quota(call: Call, params: Params) -> dict[str, Any]:
    service, code = params["ServiceCode"], params["QuotaCode"]
    call.authorize("servicequotas:GetServiceQuota", call.arn("servicequotas", f"{service}/{code}"))
    if (service, code) == ("vpc", GROUPS_ON_AN_INTERFACE):
        return {"Quota": {**params, "Value": 5.0}}
    if service != "ec2":
        raise ApiError("NoSuchResourceException", "fakecloud has only EC2's quotas, and one of VPC's")
    return {"Quota": {**params, "Value": float(call.world.core.settings.quotas.get(code, AMPLE))}}
