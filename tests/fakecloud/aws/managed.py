"""AWS's managed policies that cluster files commonly name, cut down to the services that the fake has."""

from .policy import Document, allowing

# Without all of these the SSM agent cannot carry a session.
SSM_AGENT_ACTIONS = (
    "ssm:UpdateInstanceInformation",
    "ssmmessages:CreateControlChannel",
    "ssmmessages:CreateDataChannel",
    "ssmmessages:OpenControlChannel",
    "ssmmessages:OpenDataChannel",
)
NOTHING: Document = {"Version": "2012-10-17", "Statement": []}

MANAGED: dict[str, Document] = {
    "AdministratorAccess": allowing("*"),
    "AmazonEC2ContainerRegistryReadOnly": NOTHING,
    "AmazonEC2FullAccess": allowing("ec2:*"),
    "AmazonEC2ReadOnlyAccess": allowing("ec2:Describe*"),
    "AmazonS3FullAccess": allowing("s3:*"),
    "AmazonS3ReadOnlyAccess": allowing("s3:Get*", "s3:List*"),
    "AmazonSSMFullAccess": allowing("ssm:*", "ssmmessages:*", "ec2messages:*"),
    "AmazonSSMManagedInstanceCore": allowing(*SSM_AGENT_ACTIONS),
    "AWSCloudFormationReadOnlyAccess": NOTHING,
    "AWSPriceListServiceFullAccess": NOTHING,
    "CloudWatchAgentServerPolicy": allowing("ec2:DescribeVolumes", "ec2:DescribeTags"),
    "CloudWatchFullAccess": allowing("iam:GetRole"),
    "ElasticLoadBalancingFullAccess": allowing(
        "ec2:DescribeAddresses",
        "ec2:DescribeInstances",
        "ec2:DescribeNetworkInterfaces",
        "ec2:DescribeSecurityGroups",
        "ec2:DescribeSubnets",
        "ec2:DescribeVpcs",
    ),
    "SecretsManagerReadWrite": allowing("ec2:DescribeSecurityGroups", "ec2:DescribeSubnets", "ec2:DescribeVpcs"),
    "service-role/AmazonEC2RoleforSSM": allowing(*SSM_AGENT_ACTIONS, "s3:GetObject", "s3:PutObject", "s3:ListBucket"),
    "service-role/AmazonEC2SpotFleetTaggingRole": allowing(
        "ec2:CreateTags",
        "ec2:DescribeImages",
        "ec2:DescribeSubnets",
        "ec2:RunInstances",
        "ec2:TerminateInstances",
        "iam:PassRole",
    ),
    "service-role/AmazonSSMMaintenanceWindowRole": NOTHING,
}
