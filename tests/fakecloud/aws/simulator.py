"""IAM's policy simulator, which answers as the fake itself would decide."""

from . import policy
from .call import Call, role_subject
from .errors import ApiError
from .iam import PAGED, SERVICE
from .markup import View
from .policy import Context, Subject
from .shapes import Params


def _subject(call: Call, arn: str) -> Subject:
    known = [call.user_subject(name) for name in ("operator", "administrator")]
    known += [role_subject(call.world, role, "simulated") for role in call.world.roles.values() if role.arn == arn]
    for subject in known:
        if subject.arn == arn:
            return subject
    raise ApiError("NoSuchEntity", f"The entity {arn} cannot be found.", 404)


def _missing_keys(subject: Subject, action: str, context: Context) -> list[str]:
    given = {key.lower() for key in context}
    return sorted(
        {
            key
            for document in subject.policies
            for statement in policy.statements(document)
            if "Condition" in statement
            and any(policy.like(action.lower(), each.lower()) for each in policy.listed(statement.get("Action", "*")))
            for tests in statement["Condition"].values()
            for key in tests
            if key.lower() not in given
        }
    )


@SERVICE.action(
    "SimulatePrincipalPolicy",
    "PolicySourceArn! ActionNames![] ResourceArns[] "
    f"ContextEntries[{{ContextKeyName! ContextKeyValues![] ContextKeyType!=string|stringList}}] {PAGED}",
)
def simulate_principal_policy(call: Call, params: Params) -> View:
    call.authorize("iam:SimulatePrincipalPolicy", params["PolicySourceArn"])
    subject = _subject(call, params["PolicySourceArn"])
    context: Context = {each["ContextKeyName"]: each["ContextKeyValues"] for each in params.get("ContextEntries", [])}
    asked = [(action, arn) for action in params["ActionNames"] for arn in params.get("ResourceArns") or ["*"]]
    page, marker = call.page(asked, " ".join, params.get("Marker"), params.get("MaxItems", 100))
    # With everything allowed besides, only a Deny can still refuse.
    generous = Subject(subject.arn, subject.session_arn, [*subject.policies, policy.allowing("*")])

    def result(action: str, arn: str) -> View:
        view: View = {"EvalActionName": action, "EvalResourceName": arn}
        if policy.permits(subject, action, arn, context):
            return {**view, "EvalDecision": "allowed"}
        decision = "implicitDeny" if policy.permits(generous, action, arn, context) else "explicitDeny"
        return {**view, "EvalDecision": decision, "MissingContextValues": _missing_keys(subject, action, context)}

    return {"EvaluationResults": [result(*each) for each in page], "IsTruncated": marker is not None, "Marker": marker}
