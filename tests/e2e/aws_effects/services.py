"""DNS, CloudWatch, the user's bucket, IAM's names and the search for an image."""

from . import SLURM, Case, sent, unsent

LOGS, FILTERS = "Monitoring.Logs.CloudWatch", "DevSettings.AmiSearchFilters"

CASES = [
    Case(
        "services changed",
        {
            f"{LOGS}.RetentionInDays": (14, sent("PutRetentionPolicy", '"retentionInDays":14')),
            f"{LOGS}.DeletionPolicy": ("Retain", unsent("DeleteLogGroup")),
            f"{SLURM}.Dns.HostedZoneId": (
                "Z0MINE",
                sent("PutRolePolicy", "hostedzone/Z0MINE", ".test.example"),
            ),
            "CustomS3Bucket": ("mine", sent("PutObject", "/mine/neap/eu-west-1/test/configuration.json")),
            "Iam.ResourcePrefix": ("/lab/hpc-", sent("CreateRole", "Path=/lab/neap/", "RoleName=hpc-")),
            f"{FILTERS}.Owner": ("self", sent("DescribeImages", "Owner.1=self&")),
            f"{FILTERS}.Tags[].Key": ("stage", sent("DescribeImages", "=tag:stage&")),
            f"{FILTERS}.Tags[].Value": ("tested", sent("DescribeImages", "=tested&")),
        },
    ),
    Case(
        "services off",
        {
            f"{LOGS}.Enabled": (False, unsent("CreateLogGroup")),
            "Monitoring.Alarms.Enabled": (False, unsent("PutMetricAlarm")),
            "Monitoring.Dashboards.CloudWatch.Enabled": (False, unsent("PutDashboard")),
            f"{SLURM}.Dns.DisableManagedDns": (True, unsent("CreateHostedZone")),
        },
    ),
]
