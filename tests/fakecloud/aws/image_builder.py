"""As much of EC2 Image Builder as names components and images."""

from dataclasses import dataclass
from typing import Any, TypeVar

from .call import Call
from .errors import ApiError
from .json_api import RestJsonService
from .records import Resource
from .shapes import Params

SERVICE = RestJsonService("imagebuilder", "", "InvalidParameterValueException")
IDLE_COMPONENT = "phases: [{name: build, steps: [{name: Idle, action: ExecuteBash, inputs: {commands: ['true']}}]}]"


@dataclass(eq=False, repr=False, kw_only=True)
class Component(Resource):
    """Known by its ARN, as is the next."""

    kind = "component"
    data: str = IDLE_COMPONENT


@dataclass(eq=False, repr=False, kw_only=True)
class BuiltImage(Resource):
    kind = "built-image"
    ami: str


R = TypeVar("R", bound=Resource)


def _find(call: Call, kind: type[R], arn: str) -> R:
    call.authorize(f"imagebuilder:{call.action}", arn)
    if not (found := call.region.table(kind).get(arn)):
        raise ApiError("ResourceNotFoundException", f"The resource '{arn}' does not exist.", 404)
    return found


@SERVICE.route("CreateComponent", "PUT CreateComponent", "name! semanticVersion! platform!=Linux data! clientToken!")
def create_component(call: Call, params: Params) -> dict[str, Any]:
    arn = call.arn("imagebuilder", f"component/{params['name']}/{params['semanticVersion']}/1")
    call.authorize("imagebuilder:CreateComponent", arn)
    call.region.add(Component(id=arn, data=params["data"]))
    return {"componentBuildVersionArn": arn}


@SERVICE.route("GetComponent", "GET GetComponent", "componentBuildVersionArn!")
def get_component(call: Call, params: Params) -> dict[str, Any]:
    component = _find(call, Component, params["componentBuildVersionArn"])
    return {"component": {"arn": component.id, "platform": "Linux", "data": component.data}}


@SERVICE.route("GetImage", "GET GetImage", "imageBuildVersionArn!")
def get_image(call: Call, params: Params) -> dict[str, Any]:
    image = _find(call, BuiltImage, params["imageBuildVersionArn"])
    return {"image": {"arn": image.id, "outputResources": {"amis": [{"region": call.region.name, "image": image.ami}]}}}
