"""What surrounds the nodes on AWS: placement, reservations, status checks, DNS, load balancers and CloudWatch."""

import collections
import json

import pytest
from cloud_rig import REGION, SUBNETS, aws_file
from rig import Cluster, eventually, resources

POOL = {"Name": "login", "Count": 1, "InstanceType": "t3.small", "Networking": {"SubnetIds": SUBNETS[:1]}}
BLOCK = "cr-0123456789abcdef0"
PLACED = {"Networking": {"SubnetIds": SUBNETS[:1], "PlacementGroup": {"Enabled": True}}}
OFF = {"Enabled": False}
NO_MONITORING = {"Alarms": OFF, "Dashboards": {"CloudWatch": OFF}, "Logs": {"CloudWatch": OFF}}


def up(cloud, file=None, status=0):
    return cloud.operator.ask("up", cloud.prepare(file) if file else "test.yaml", "--no-wait", status=status)


def kinds(cloud):
    return collections.Counter(kind for kind, _ in cloud.resources())


def addresses_in(route53, zone):
    records = route53.list_resource_record_sets(HostedZoneId=zone)["ResourceRecordSets"]
    return {each["Name"]: each["ResourceRecords"][0]["Value"] for each in records if each["Type"] == "A"}


def add_address(route53, zone, name):
    record = {"Name": name, "Type": "A", "TTL": 5, "ResourceRecords": [{"Value": "192.0.2.1"}]}
    changes = [{"Action": "CREATE", "ResourceRecordSet": record}]
    route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": changes})


def restart_controller(cluster):
    """It then looks at once at what it otherwise asks about every few minutes."""
    cluster.sh("systemctl restart neap-controller", root=True)


def test_names_targets_and_logs_follow_the_nodes_and_ec2s_warnings_are_heeded(cloud, aws):
    file = aws_file(PLACED | resources(1, 1), LoginNodes={"Pools": [POOL]})
    in_block = {
        "Name": "b",
        "MinCount": 1,
        "MaxCount": 1,
        "CapacityReservationTarget": {"CapacityReservationId": BLOCK},
    }
    queue = {"Name": "block", "CapacityType": "CAPACITY_BLOCK", "ComputeResources": [in_block]}
    file["Scheduling"]["SlurmQueues"].append(queue | {"Networking": {"SubnetIds": SUBNETS[:1]}})
    path = cloud.prepare(file)
    cloud.control("POST", "reservation", {"id": BLOCK, "starts_in": 3600})
    cloud.fault("error", action="ChangeResourceRecordSets", code="InvalidInput")
    assert cloud.operator.ask("up", path)["state"] == "ready"
    cluster, route53, elb = Cluster(cloud.operator, "test"), aws("route53"), aws("elbv2")

    # Neither a block that has not begun nor a Route 53 that fails stops anything.
    waiting = cluster.submit("until [ -e go ]; do sleep 0.1; done", "-p block -C c5.xlarge")
    assert cluster.ask("why", waiting)["findings"][0]["code"] == "block_inactive"
    assert eventually("it says so", lambda: cluster.findings("dns_stale"))[0]["severity"] == "warning"
    assert cloud.instances("block/b") == []
    cloud.control("DELETE", "faults")
    cloud.control("POST", "reservation", {"id": BLOCK, "starts_in": -1})
    restart_controller(cluster)
    cluster.await_job(waiting, "RUNNING")
    assert [(each["type"], each["market"]) for each in cloud.instances("block/b")] == [("c5.xlarge", "capacity-block")]

    (zone,) = (name for kind, name in cloud.resources() if kind == "hosted-zone")
    (targets,) = elb.describe_target_groups()["TargetGroups"]

    def all_follow():
        nodes = cluster.nodes()
        health = elb.describe_target_health(TargetGroupArn=targets["TargetGroupArn"])["TargetHealthDescriptions"]
        return addresses_in(route53, zone) == {
            f"{name}.test.pcluster.": node["address"] for name, node in nodes.items()
        } and [(each["Target"]["Id"], each["TargetHealth"]["State"]) for each in health] == [
            (nodes["login-1"]["instance"], "healthy")
        ]

    eventually("names and targets follow", all_follow)
    (balancer,) = elb.describe_load_balancers()["LoadBalancers"]
    assert cluster.status()["login_pools"] == [
        {"name": "login", "address": balancer["DNSName"], "scheme": "internet-facing"}
    ]

    before = cluster.instances()
    cloud.control("POST", "ailment", {"id": before["q-st-c-1"], "what": "system", "seconds": -600})
    cloud.control("POST", "ailment", {"id": before["login-1"], "what": "instance-retirement", "seconds": 86400})
    cloud.control("POST", "ailment", {"id": before["head"], "what": "system-reboot", "seconds": 86400})
    cloud.control("POST", "reservation", {"id": BLOCK, "ends_in": 50 * 60})
    restart_controller(cluster)
    assert eventually("it drains", lambda: cluster.findings("block_ending"))[0]["nodes"] == "block-st-b-1"
    assert "head" in [each["nodes"] for each in cluster.findings("node_maintenance")]
    assert cluster.job_state(waiting) == "RUNNING"
    cluster.finish(waiting)

    def are_replaced():
        now = cluster.instances()
        is_new = {name: now[name] != before.get(name) for name in now}
        return is_new == {"head": False, "login-1": True, "q-st-c-1": True} and cluster.in_service() == set(now)

    eventually("the ailing nodes are replaced, and the block's is gone", are_replaced)
    assert "system status check" in cluster.events("node_impaired")[0]["message"]
    eventually("names and targets follow", all_follow)

    def shipped(name):
        stream = {"logGroupName": "/neap/test", "logStreamName": f"head.{before['head']}.{name}"}
        return [event["message"] for event in aws("logs").get_log_events(**stream)["events"]]

    eventually("the cause is in CloudWatch", lambda: any("node_impaired" in line for line in shipped("controller")))
    assert any(line.startswith("q-st-c-1 ") and "step slurmd" in line for line in shipped("boot"))
    assert len(set(shipped("controller"))) == len(shipped("controller")) and shipped("slurmctld")
    assert 0 < json.loads(shipped("metrics")[0])["MemoryUsedPercent"] < 100
    assert cloud.operator.ask("down", "test")["kept"] == [] and cloud.resources() == []


def test_every_network_card_gets_an_efa_that_its_group_lets_through(paper_cloud, aws):
    cloud, ec2 = paper_cloud, aws("ec2")
    up(cloud, aws_file(PLACED | resources(0, 2, InstanceType="p5.48xlarge", Efa={"Enabled": True})))
    (template,) = ec2.describe_launch_templates()["LaunchTemplates"]
    named = {"LaunchTemplateId": template["LaunchTemplateId"], "Version": "1"}
    ec2.create_fleet(
        Type="instant",
        TargetCapacitySpecification={"TotalTargetCapacity": 1, "DefaultTargetCapacityType": "on-demand"},
        LaunchTemplateConfigs=[
            {
                "LaunchTemplateSpecification": named,
                "Overrides": [{"InstanceType": "p5.48xlarge", "SubnetId": SUBNETS[0]}],
            }
        ],
    )
    of_type = [{"Name": "instance-type", "Values": ["p5.48xlarge"]}]
    (node,) = ec2.describe_instances(Filters=of_type)["Reservations"][0]["Instances"]
    cards = {each["Attachment"]["NetworkCardIndex"]: each["InterfaceType"] for each in node["NetworkInterfaces"]}
    assert cards == {0: "efa"} | dict.fromkeys(range(1, 32), "efa-only")
    assert node["Placement"]["GroupName"] == ec2.describe_placement_groups()["PlacementGroups"][0]["GroupName"]
    (group,) = ec2.describe_security_groups(GroupIds=[node["SecurityGroups"][0]["GroupId"]])["SecurityGroups"]
    for rules in (group["IpPermissions"], group["IpPermissionsEgress"]):
        peers = [(rule["IpProtocol"], peer["GroupId"]) for rule in rules for peer in rule["UserIdGroupPairs"]]
        assert peers == [("-1", group["GroupId"])]


def test_logs_are_kept_only_if_the_file_has_them_and_alarms_follow_the_head(paper_cloud, aws):
    cloud = paper_cloud
    up(cloud, aws_file(Monitoring={"Logs": {"CloudWatch": {"RetentionInDays": 7}}}))
    aws("ec2").terminate_instances(InstanceIds=[cloud.instances("head")[0]["id"]])
    up(cloud)
    head = cloud.instances("head")[0]["id"]
    alarms = aws("cloudwatch").describe_alarms()["MetricAlarms"]
    assert sorted(each["Dimensions"][0]["Value"] for each in alarms) == [head, head, "test", "test"]
    assert head in aws("cloudwatch").get_dashboard(DashboardName=f"neap_test_{REGION}")["DashboardBody"]

    assert [each["id"] for each in cloud.operator.ask("down", "test")["kept"]] == ["/neap/test"]
    assert cloud.resources() == [("log-group", "/neap/test")]
    steps = up(cloud, aws_file())["steps"]
    assert [step["action"] for step in steps if step["kind"] == "log-group"] == ["adopt"]
    assert aws("logs").describe_log_groups()["logGroups"][0]["retentionInDays"] == 180
    assert cloud.operator.ask("down", "test")["kept"] == [] and cloud.resources() == []


def test_only_what_the_cluster_put_into_a_zone_or_bucket_goes_even_without_the_store(paper_cloud, aws):
    cloud, route53, s3 = paper_cloud, aws("route53"), aws("s3")
    file = aws_file(slurm={"Dns": {"HostedZoneId": "Z0MINE"}}, CustomS3Bucket="mine", Monitoring=NO_MONITORING)
    cloud.prepare(file)
    theirs = ["a.test-2.example.internal.", "test.example.internal.", "www.example.internal."]
    for name in theirs:
        add_address(route53, "Z0MINE", name)
    up(cloud)
    add_address(route53, "Z0MINE", "head.test.example.internal.")
    assert s3.list_objects_v2(Bucket="mine")["KeyCount"] == 1
    (store,) = (name for kind, name in cloud.resources() if kind == "bucket")
    for each in s3.list_objects_v2(Bucket=store)["Contents"]:
        s3.delete_object(Bucket=store, Key=each["Key"])
    s3.delete_bucket(Bucket=store)
    assert cloud.operator.ask("down", "test")["ok"]
    assert sorted(addresses_in(route53, "Z0MINE")) == theirs and s3.list_objects_v2(Bucket="mine")["KeyCount"] == 0

    add_address(route53, "Z0MINE", "theirs.test.example.internal.")
    assert up(cloud, status=1)["findings"][-1]["code"] == "name_taken"
    assert cloud.operator.ask("down", "test")["ok"] and len(addresses_in(route53, "Z0MINE")) == 4


def test_a_service_that_is_off_needs_no_rights_and_turning_it_on_replaces_nothing(paper_cloud):
    cloud = paper_cloud
    cloud.expected_denials |= {"ListHostedZonesByName", "ListTagsForResource", "DescribeAlarms", "GetDashboard"}
    for service in ("route53", "logs", "monitoring"):
        cloud.fault("error", action=f"{service}:*", code="AccessDenied")
    refusal = up(cloud, aws_file(Monitoring=NO_MONITORING), status=1)["findings"][-1]
    assert "DisableManagedDns" in refusal["fix"] and cloud.calls(mutates=True) == []
    up(cloud, aws_file(slurm={"Dns": {"DisableManagedDns": True}}, Monitoring=NO_MONITORING))

    cloud.control("DELETE", "faults")
    steps = up(cloud, aws_file())["steps"]
    assert {step["action"] for step in steps} == {"create", "update"}
    assert {step["kind"] for step in steps if step["action"] == "update"} == {"role", "configuration"}
    # Now the cluster has a zone, so a `down` that cannot see it must not say that all is gone.
    cloud.fault("error", action="route53:*", code="AccessDenied")
    assert cloud.operator.ask("down", "test", status=1)["ok"] is False


def test_a_pools_balancer_is_internal_in_a_private_subnet_and_goes_with_the_pool(paper_cloud, aws):
    cloud = paper_cloud
    cloud.configure(public_ip_mapping={SUBNETS[1]: False})
    up(cloud, aws_file(PLACED, LoginNodes={"Pools": [POOL]}))
    for action in {call["action"] for call in cloud.calls(service="elasticloadbalancing")}:
        cloud.fault("lost_reply", action=action, count=1)
    up(cloud, aws_file(PLACED, LoginNodes={"Pools": [POOL | {"Networking": {"SubnetIds": SUBNETS[1:]}}]}))
    (balancer,) = aws("elbv2").describe_load_balancers()["LoadBalancers"]
    assert (balancer["Scheme"], balancer["AvailabilityZones"][0]["SubnetId"]) == ("internal", SUBNETS[1])
    up(cloud, aws_file())
    assert not kinds(cloud).keys() & {"load-balancer", "target-group", "placement-group"}


RICH = aws_file(
    PLACED,
    {"Dns": {"HostedZoneId": "Z0MINE"}},
    LoginNodes={"Pools": [POOL]},
    CustomS3Bucket="mine",
    Monitoring=NO_MONITORING,
)
# test_aws_deploy.py kills at each call that every cluster needs.
OWN_CALLS = {
    "up": ["CreatePlacementGroup", "CreateTargetGroup", "CreateLoadBalancer", "CreateListener"],
    "down": ["DeletePlacementGroup", "DeleteLoadBalancer", "DeleteTargetGroup", "ChangeResourceRecordSets"],
}


@pytest.mark.parametrize("verb", OWN_CALLS)
def test_killed_at_a_pool_a_placement_group_or_a_zone_and_finished_by_either_verb(paper_cloud, aws, verb):
    cloud, route53 = paper_cloud, aws("route53")
    command = ("up", "test.yaml", "--no-wait") if verb == "up" else ("down", "test", "--region", REGION)

    def down():
        assert cloud.operator.ask("down", "test", "--region", REGION)["ok"] and cloud.resources() == []
        assert addresses_in(route53, "Z0MINE") == {} and aws("s3").list_objects_v2(Bucket="mine")["KeyCount"] == 0

    def kill_at(action):
        if verb == "down" and not addresses_in(route53, "Z0MINE"):
            add_address(route53, "Z0MINE", "head.test.example.internal.")
        cloud.fault("hold", action=action)
        assert cloud.killed_after(1000, *command), action

    up(cloud, RICH)
    whole = kinds(cloud)
    for action in OWN_CALLS[verb]:
        if verb == "up":
            down()
        kill_at(action)
        down()
        if verb == "down":
            up(cloud)
        kill_at(action)
        up(cloud)
        assert kinds(cloud) == whole and cloud.operator.ask("plan", "test.yaml")["steps"] == [], action


def test_efa_that_cannot_work_is_named_before_anything_is_made(paper_cloud, aws):
    cloud, mine = paper_cloud, "sg-0123456789abcdef0"

    def findings(instance_type, **queue):
        file = aws_file(resources(0, 1, InstanceType=instance_type, Efa={"Enabled": True}) | queue)
        return cloud.operator.ask("check", cloud.operator.write("test.yaml", file), "--online", status=None)["findings"]

    def codes(*arguments, **queue):
        return {each["code"]: each["severity"] for each in findings(*arguments, **queue) if each["code"] != "quota"}

    guarded = {"SubnetIds": SUBNETS[:1], "SecurityGroups": [mine]}
    cloud.prepare(aws_file({"Networking": guarded}))
    assert codes("c5.large")["no_efa"] == "warning"
    assert codes("c5n.18xlarge", Networking=guarded)["blocked_efa"] == "error"
    itself = {"GroupId": mine, "IpPermissions": [{"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": mine}]}]}
    aws("ec2").authorize_security_group_ingress(**itself)
    aws("ec2").authorize_security_group_egress(**itself)
    assert "blocked_efa" not in codes("c5n.18xlarge", Networking=guarded)

    # With several cards it has no public address, and so no way to its scripts.
    scripted = {"CustomActions": {"OnNodeStart": {"Script": "https://example.org/start.sh"}}}
    assert "no_endpoint" not in codes("c5n.18xlarge", **scripted)
    assert "no_endpoint" in codes("p4d.24xlarge", **scripted)


RESERVED = {"CapacityReservationTarget": {"CapacityReservationId": BLOCK}}


@pytest.mark.parametrize(
    ("queue", "code", "words"),
    [
        (resources(0, 1, InstanceType="m5.large", **RESERVED), "bad_reservation", "is for c5.large"),
        (resources(0, 1, **RESERVED) | {"Networking": {"SubnetIds": SUBNETS[1:]}}, "bad_reservation", "is in"),
        (resources(1, 1, **RESERVED) | {"CapacityType": "CAPACITY_BLOCK"}, "bad_reservation", "no Capacity Block"),
        (resources(0, 1, CapacityReservationTarget={"CapacityReservationId": "cr-1"}), "not_found", "cr-1"),
        ({"Networking": {"SubnetIds": SUBNETS[:1], "PlacementGroup": {"Name": "absent"}}}, "not_found", "absent"),
    ],
)
def test_capacity_that_cannot_serve_is_refused_before_anything_is_made(paper_cloud, queue, code, words):
    cloud = paper_cloud
    cloud.prepare(aws_file(resources(0, 1, **RESERVED) | {"Networking": {"SubnetIds": SUBNETS}}))
    cloud.operator.write("test.yaml", aws_file(queue))
    finding = up(cloud, status=1)["findings"][-1]
    assert (finding["code"], cloud.calls(mutates=True)) == (code, []) and words in finding["message"]
