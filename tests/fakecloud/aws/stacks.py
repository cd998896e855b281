"""CloudFormation's stacks, as records that make nothing. They stand for ParallelCluster's clusters."""

from dataclasses import dataclass

from .call import Call
from .errors import ApiError
from .markup import View, timestamp
from .query import QueryService
from .records import Resource
from .shapes import Params

SERVICE = QueryService("cloudformation", "2010-05-15", "http://cloudformation.amazonaws.com/doc/2010-05-15/")


@dataclass(eq=False, repr=False, kw_only=True)
class Stack(Resource):
    kind = "stack"
    parameters: list[View]


@SERVICE.action("CreateStack", "StackName! TemplateBody! Parameters[{ParameterKey! ParameterValue!}]")
def create_stack(call: Call, params: Params) -> View:
    name = params["StackName"]
    arn = call.arn("cloudformation", f"stack/{name}/0")
    call.authorize("cloudformation:CreateStack", arn)
    if name in call.region.table(Stack):
        raise ApiError("AlreadyExistsException", f"Stack [{name}] already exists")
    call.region.add(Stack(id=name, birth=call.world.core.birth(), parameters=params.get("Parameters", [])))
    return {"StackId": arn}


@SERVICE.action("DeleteStack", "StackName!")
def delete_stack(call: Call, params: Params) -> None:
    call.authorize("cloudformation:DeleteStack", call.arn("cloudformation", f"stack/{params['StackName']}/0"))
    call.region.table(Stack).pop(params["StackName"], None)


@SERVICE.action("DescribeStacks", "NextToken")
def describe_stacks(call: Call, params: Params) -> View:
    for action in ("DescribeStacks", "ListStacks"):  # without a name it needs both
        call.authorize(f"cloudformation:{action}", "*")
    page, token = call.page(call.region.table(Stack).values(), lambda stack: stack.id, params.get("NextToken"), None)
    views = [
        {
            "StackName": stack.id,
            "CreationTime": timestamp(stack.birth.date),
            "StackStatus": "CREATE_COMPLETE",
            "Parameters": stack.parameters,
        }
        for stack in page
    ]
    return {"Stacks": views, "NextToken": token}
