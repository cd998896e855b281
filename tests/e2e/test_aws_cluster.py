"""Whole clusters on fakecloud: its instances boot from neap's real user data, and run systemd and Slurm."""

import json
import shutil
import subprocess

import pytest
from cloud_rig import REGION, SUBNETS, aws_file
from rig import ROOT, UNTIL_GO, Cluster, eventually, idle_seconds, resources


@pytest.mark.parametrize("image", ["host", "debian-13"])
def test_up_job_scale_down_and_down(cloud, image, debian_13):
    if image != "host":
        cloud.configure(image_roots={"*": str(debian_13)})
    cluster = cloud.up(aws_file(slurm=idle_seconds(3)))
    assert ("24.11" in cluster.sh("sinfo -V")) == (image != "host")
    assert cluster.job("srun hostname | sort", "-N2").split() == ["q-dy-c-1", "q-dy-c-2"]
    assert len(cloud.calls(action="CreateFleet")) == 1
    cluster.await_scale_down()
    assert len(cloud.instances()) == 1
    assert "step slurmd" in cloud.operator.ask("logs", "test", "--node", "q-dy-c-2")["log"]

    cluster.await_job(cluster.submit("sleep 600", "-N2"), "RUNNING")
    cloud.control("DELETE", "calls")
    head = cloud.instances("head")[0]["id"]
    assert cloud.operator.ask("down", "test")["ok"] and cloud.resources() == []
    first = next(call for call in cloud.control("GET", "calls?wire=1") if call["action"] == "TerminateInstances")
    assert head in first["request"]["body"] and "InstanceId.2" not in first["request"]["body"]


def test_roles_scripts_spot_and_logins(cloud, aws):
    cloud.operator.write("mine.sh", 'echo "$1" >> /tmp/ran')
    steps = [{"Script": "s3://scripts/theirs.sh", "Args": ["from s3"]}, {"Script": "mine.sh", "Args": ["$(it's mine)"]}]
    queue = {
        "CapacityType": "SPOT",
        "AllocationStrategy": "price-capacity-optimized",
        "Networking": {"SubnetIds": SUBNETS},
        "CustomActions": {"OnNodeConfigured": {"Sequence": steps}},
        "ComputeResources": [{"Name": "c", "Instances": [{"InstanceType": "c5.large"}, {"InstanceType": "m5.large"}]}],
    }
    pool = {"Name": "login", "Count": 1, "InstanceType": "t3.small", "Networking": {"SubnetIds": SUBNETS[:1]}}
    cluster = cloud.up(aws_file(queue, LoginNodes={"Pools": [pool]}))
    aws("s3").put_object(Bucket="scripts", Key="theirs.sh", Body=b'echo "$1" >> /tmp/ran')
    cloud.fault("shortage", type="c5.large")
    cloud.fault("shortage", subnet=SUBNETS[0])
    assert cluster.job("cat /tmp/ran").splitlines() == ["from s3", "$(it's mine)"]
    node = cloud.instances("q/c")[0]
    assert (node["type"], node["subnet"], node["market"]) == ("m5.large", SUBNETS[1], "spot")
    assert cluster.sh("hostname; id -un", node="login-1", root=True).split() == ["login-1", "root"]
    assert cloud.operator.run("ssh", "test", "--node", "login-1", stdin="echo $((6 * 7))\n").stdout.endswith("42\n")
    key = cluster.sh("cat /etc/munge/munge.key", root=True)
    assert not any(key in each["user_data"] for each in cloud.instances())

    metadata = "curl -s -m 5 -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' $E/latest/api/token"
    endpoint = "E=$(sudo -n systemctl show-environment | sed -n 's/^AWS_EC2_METADATA_SERVICE_ENDPOINT=//p')"
    assert cluster.sh(f"{endpoint}; {metadata}")
    assert cluster.sh(f"{endpoint}; sudo -n setpriv --reuid 65534 {metadata} || echo refused") == "refused"

    # What a job could do with its node's role.
    roles = "$E/latest/meta-data/iam/security-credentials/"
    get = f'curl -s -H "X-aws-ec2-metadata-token: $({metadata})"'
    stolen = json.loads(cluster.job(f"{endpoint}; {get} {roles}$({get} {roles})"))
    boto3, botocore = pytest.importorskip("boto3"), pytest.importorskip("botocore")
    session = boto3.Session(stolen["AccessKeyId"], stolen["SecretAccessKey"], stolen["Token"], REGION)
    ec2, s3 = (session.client(name, endpoint_url=f"http://127.0.0.1:{cloud.port}") for name in ("ec2", "s3"))
    bucket = next(name for kind, name in cloud.resources() if "bucket" in kind)
    cloud.expected_denials |= {"TerminateInstances", "CreateTags", "PutObject", "GetObject"}
    for attempt in (
        lambda: ec2.terminate_instances(InstanceIds=[node["id"]]),
        lambda: ec2.create_tags(Resources=[node["id"]], Tags=[{"Key": "a", "Value": "b"}]),
        lambda: s3.put_object(Bucket=bucket, Key="reports/status.json", Body=b""),
        lambda: s3.get_object(Bucket=bucket, Key="desired.json"),
    ):
        with pytest.raises(botocore.exceptions.ClientError, match="AccessDenied|UnauthorizedOperation"):
            attempt()


def test_a_lost_launch_reply_never_yields_two_instances(cloud):
    cluster = cloud.up(aws_file())
    cloud.fault("lost_reply", action="CreateFleet")
    job = cluster.submit("srun hostname | sort", "-N2")
    eventually("it is asked twice", lambda: len(cloud.calls(action="CreateFleet")) >= 2)
    cluster.sh("pkill -9 -f 'internal controlle[r]'", root=True)
    cloud.control("DELETE", "faults")
    cluster.await_job(job)
    assert len(cloud.control("GET", "instances")) == 3


def test_a_shortage_is_named_and_ends_by_itself(cloud):
    cloud.fault("shortage", action="CreateFleet")
    result = cloud.operator.ask("up", cloud.prepare(aws_file(resources(1, 1))), status=1)
    assert (result["findings"][0]["code"], result["findings"][0]["nodes"]) == ("no_capacity", "q-st-c-1")
    cloud.control("DELETE", "faults")
    assert Cluster(cloud.operator, "test").job("hostname") == "q-st-c-1"


def test_a_cloud_that_goes_dark_costs_no_job(cloud):
    cluster = cloud.up(aws_file())
    job = cluster.submit(UNTIL_GO, "-N2 --no-requeue")
    cluster.await_job(job, "RUNNING")
    cloud.expected_denials.add("DescribeInstances")
    cloud.fault("error", action="DescribeInstances", caller="*head*", code="UnauthorizedOperation", status=403)
    cluster.sh("pkill -9 -f 'internal controlle[r]'", root=True)
    eventually(
        "it says so", lambda: [each["code"] for each in cluster.status()["findings"]] == ["provider_unreachable"]
    )
    cluster.sh("touch go")
    cluster.await_job(job)
    assert cloud.calls(action="TerminateInstances") == []


@pytest.mark.parametrize("mishap", ["reboot", "stop and start", "stop and up", "terminate and up"])
def test_jobs_survive_the_head(cloud, aws, mishap):
    file = aws_file()
    cluster = cloud.up(file)
    running = cluster.submit(f"{UNTIL_GO}; srun hostname | sort", "-N2 --no-requeue --exclusive")
    cluster.await_job(running, "RUNNING")
    waiting = cluster.submit("srun hostname | wc -l", "-N4")
    nodes = cloud.instances("q/c")

    ec2, head = aws("ec2"), {"InstanceIds": [cloud.instances("head")[0]["id"]]}
    booted = cluster.sh("stat -c %y /run/neap/boot-outcome.json")
    {"reboot": ec2.reboot_instances, "stop": ec2.stop_instances, "terminate": ec2.terminate_instances}[
        mishap.split()[0]
    ](**head)
    if mishap != "reboot":
        assert cluster.status()["findings"][0]["code"] == "head_missing"
    if mishap.endswith("start"):
        eventually("it has stopped", lambda: cloud.instances("head")[0]["state"] == "stopped")
        ec2.start_instances(**head)
    if mishap.endswith("up"):
        cloud.up(file)
    again = "stat -c %y /run/neap/boot-outcome.json && echo booted"
    eventually(
        "the head is back", lambda: (seen := cluster.sh(again, status=None)).endswith("booted") and booted not in seen
    )
    assert (cloud.instances("head")[0]["id"] in head["InstanceIds"]) == (mishap != "terminate and up")

    assert (cluster.job_state(running), cluster.job_state(waiting)) == ("RUNNING", "PENDING")
    assert cloud.instances("q/c") == nodes
    cluster.sh("touch go")
    cluster.await_job(running)
    cluster.await_job(waiting)
    assert cluster.sh(f"cat slurm-{running}.out slurm-{waiting}.out").split() == ["q-dy-c-1", "q-dy-c-2", "4"]


def test_an_isolated_subnet_needs_only_the_endpoints_that_plan_lists(cloud, shared):
    scenario = shared / "scenarios/isolated-network.yaml"
    cloud.control("POST", "assume", scenario.read_text())
    urls = {endpoint["url"] for endpoint in cloud.operator.ask("plan", scenario)["endpoints"]}
    assert urls == {f"https://{service}.us-east-1.amazonaws.com" for service in ("ec2", "logs", "s3")}
    # The subnet lacks the one that jobs can do without.
    cloud.configure(instance_services=["ec2", "s3"], public_ip_mapping={SUBNETS[0]: False})
    result = cloud.operator.ask("up", scenario)
    assert (result["state"], len(result["nodes"])) == ("ready", 3)
    assert [each for each in result["findings"] if "logs" not in each["message"].lower()] == []
    assert "no_endpoint" in [each["code"] for each in result["findings"]]
    called = {call["service"] for call in cloud.calls() if call["caller"] != "operator"}
    assert called <= {"ec2", "logs", "s3", "metadata"}

    # Commands need a way in, which here is Session Manager.
    cloud.configure(instance_services=["ec2", "s3", "ssm", "ssmmessages"])
    cluster = Cluster(cloud.operator, "isolated-network")
    peers = "for node in $(scontrol show hostnames) $(hostname); do getent hosts $node; done"
    assert len(cluster.sh(f"srun -N3 sh -c '{peers}'").splitlines()) == 12
    assert cluster.sh("srun hostname").startswith("ip-10-77-") and cloud.calls(action="StartSession")


def test_a_head_that_never_reports_has_its_console_read(cloud):
    cloud.expected_denials.add("GetObject")
    # It gets the program, and then not the cluster's file.
    cloud.fault("error", action="GetObject", caller="*head*", skip=1, code="AccessDenied", status=403)
    result = cloud.operator.ask("up", cloud.prepare(aws_file()), status=1)
    assert result["state"] == "failed"
    assert all(part in result["findings"][0]["message"] for part in ("step controller", "AccessDenied"))
    assert "step controller" in cloud.operator.ask("logs", "test")["log"]
    cloud.control("DELETE", "faults")
    cloud.up(aws_file())


def test_another_machine_gets_in_with_credentials_alone(cloud):
    cloud.up(aws_file())
    shutil.rmtree(cloud.operator.home)
    done = cloud.operator.run("exec", "test", "--region", REGION, "--", "printf", "%s|", "a b", "$(x)", "it's\n", "")
    assert done.stdout == "a b|$(x)|it's\n||"


def test_the_smoke_script(cloud):
    cloud.prepare(aws_file())
    environment = cloud.operator.environment | {"NEAP": cloud.operator.argv[0], "AWS_REGION": REGION}
    done = subprocess.run(
        [ROOT / "scripts/smoke.sh", "aws", SUBNETS[0]], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and "passed" in done.stdout, done.stdout + done.stderr
    assert cloud.resources() == []
