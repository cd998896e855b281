"""Prices, spend, caps, spare nodes and the fallback from Spot. The fake clouds' prices are in their pricing modules."""

import pytest
from cloud_rig import aws_file
from gcp_rig import blueprint, filestore
from pytest import approx
from rig import CONTROLLER, UNTIL_GO, cluster_file, eventually, idle_seconds, resources

FALLBACK = {"Queues": [{"Name": "q", "OnDemandFallback": True}]}
VOLUME = {"Name": "data", "MountDir": "/data", "StorageType": "Ebs", "EbsSettings": {"Size": 100, "Throughput": 225}}


def codes(document):
    return [finding["code"] for finding in document["findings"]]


def test_a_rehearsal_keeps_to_its_cap_with_a_spare_and_a_fallback(operator):
    operator.write("prices.yaml", "OnDemand: {c5.large: 36, t3.medium: 3.6}")
    neap = {"SpendCap": {"PerHour": 80}, "Queues": [{"Name": "q", "SpareNodes": 1, "OnDemandFallback": True}]}
    file = cluster_file(slurm=idle_seconds(1), Neap=neap)
    assert codes(operator.ask("up", operator.write("test.yaml", file), status=1))[-1] == "unknown_price"
    cluster = operator.up(file, "--prices", "prices.yaml")
    eventually("a spare is up", lambda: cluster.in_service() == {"head", "q-dy-c-1"})

    cluster.ask("inject", "no-capacity", "q/c")
    first = cluster.start_job("-N2 --exclusive --no-requeue")
    assert cluster.events("fallback")
    second = cluster.submit(UNTIL_GO, "-N3")
    (why,) = cluster.ask("why", second)["findings"]
    assert why["code"] == "hourly_cap" and "at least $108.00 an hour" in why["message"]
    before = eventually("the job has a cost", lambda: (spend := cluster.status()["spend"])["jobs"] and spend)
    assert before["per_hour"]["usd"] == approx(75.6)
    assert [(job["job"], job["user"], job["queue"]) for job in before["jobs"]] == [(first, "ubuntu", "q")]
    assert 0 < before["idle_share"] < 1
    text = operator.run("status", "test").stdout
    assert "$75.60 an hour now" in text and "$72.00 of $80.00 an hour" in text and "ubuntu" in text

    cluster.sh(f"scancel {second}; pkill -9 {CONTROLLER}", root=True)
    cluster.finish(first)
    eventually("only the spare stays", lambda: list(cluster.nodes("compute")) == ["q-dy-c-1"])
    after = cluster.status()["spend"]
    assert after["since"] == before["since"] and after["total"]["usd"] > before["total"]["usd"]
    assert sum(event["count"] for event in cluster.events("launched")) == 2


def test_a_plan_on_aws_has_cached_prices_and_down_prices_what_it_keeps(paper_cloud):
    operator = paper_cloud.operator
    queue = {
        "CapacityType": "SPOT",
        **resources(1, 5),
        "ComputeSettings": {"LocalStorage": {"RootVolume": {"Size": 73}}},
    }
    file = paper_cloud.prepare(aws_file(queue, SharedStorage=[VOLUME]))
    paper_cloud.configure(page_size=1)
    cost = operator.ask("plan", file)["cost"]
    paper_cloud.configure(page_size=None)
    idle, full = cost["idle_per_hour"], cost["full_per_hour"]
    assert (idle["compute"]["usd"], full["compute"]["usd"]) == (approx(0.1 + 0.03), approx(0.1 + 5 * 0.03))
    assert full["storage"]["usd"] - idle["storage"]["usd"] == approx(4 * 73 * 0.08 / 730)

    asked = len(paper_cloud.calls(action="GetProducts"))
    assert "(compute $0.25, storage $" in operator.run("up", file, "--yes", "--no-wait").stderr
    assert len(paper_cloud.calls(action="GetProducts")) == asked
    assert operator.ask("down", "test")["kept_per_month"]["usd"] == approx(100 * 0.08 + 100 * 0.04)
    assert "Estimated cost per month of what is kept: unknown" in operator.run("down", "test").stdout


def test_a_price_list_that_fails_stops_only_a_cap(paper_cloud):
    operator = paper_cloud.operator
    paper_cloud.fault("error", action="GetProducts", code="AccessDeniedException")
    file = paper_cloud.prepare(aws_file())
    plan = operator.ask("plan", file)
    idle = plan["cost"]["idle_per_hour"]
    assert (idle["usd"], idle["unpriced"]) == (None, ["gp3", "t3.medium"])
    assert codes(plan)[-1] == "no_prices"

    capped = operator.write("capped.yaml", aws_file() | {"Neap": {"SpendCap": {"PerMonth": 100}}})
    [refusal] = [each for each in operator.ask("up", capped, status=1)["findings"] if each["severity"] == "error"]
    assert "the price of c5.large" in refusal["message"] and paper_cloud.resources() == []
    operator.write("prices.json", {"OnDemand": {"c5.large": 2}})
    plan = operator.ask("plan", capped, "--prices", "prices.json")
    assert plan["cost"]["full_per_hour"]["at_least"] == 8 and "unknown_price" not in codes(plan)
    assert "unknown" in operator.run("up", file, "--yes", "--no-wait").stderr

    # An expired cache is asked for again, and still serves if that fails.
    operator.write("home/prices/aws-eu-west-1.json", {"format": 1, "on_demand": {"c5.large": 3}, "as_of": 1})
    assert operator.ask("plan", file)["cost"]["full_per_hour"]["at_least"] == 12
    paper_cloud.control("DELETE", "faults")
    assert operator.ask("plan", file)["cost"]["full_per_hour"]["compute"]["usd"] == approx(0.5)


def test_a_plan_on_google_has_prices_and_down_prices_what_it_keeps(paper_google):
    operator = paper_google.operator
    file = blueprint({"enable_spot_vm": True}, {"machine_type": "c2-standard-4"}, storage=filestore(size_gb=1024))
    arguments = paper_google.prepare(file)
    paper_google.configure(page_size=40)
    cost = operator.ask("plan", *arguments)["cost"]
    paper_google.configure(page_size=None)
    assert cost["idle_per_hour"]["compute"]["usd"] == approx(0.2)
    assert cost["full_per_hour"]["compute"]["usd"] == approx(0.2 + 4 * 0.1 / 4)
    assert cost["full_per_hour"]["unpriced"] == []
    operator.ask("up", *arguments, "--no-wait")
    assert operator.ask("down", "test")["kept_per_month"]["usd"] == approx(1024 * 0.16)


def test_a_spot_queue_on_aws_falls_back(cloud):
    queue = {"CapacityType": "SPOT", "AllocationStrategy": "capacity-optimized"}
    queue["ComputeResources"] = [{"Name": "c", "Instances": [{"InstanceType": "c5.large"}], "MinCount": 1}]
    cloud.fault("shortage", market="spot")
    cluster = cloud.up(aws_file(queue) | {"Neap": FALLBACK})
    assert [node["market"] for node in cloud.instances("q/c")] == ["on-demand"]
    assert cluster.status()["spend"]["nodes_per_hour"]["usd"] == approx(0.1)


def test_a_spot_partition_on_google_falls_back(google):
    spot = {"enable_spot_vm": True, "spot_instance_config": {"termination_action": "DELETE"}, "node_count_static": 1}
    google.fault("shortage", market="spot")
    cluster = google.up(blueprint(spot) | {"Neap": FALLBACK})
    assert cluster.events("fallback")
    assert cluster.status()["spend"]["nodes_per_hour"]["usd"] == approx(0.1)


@pytest.mark.parametrize(
    ("neap", "code"),
    [
        ({"Queues": [{"Name": "qq"}]}, "unknown_queue"),
        ({"Queues": [{"Name": "q"}, {"Name": "q"}]}, "duplicate_name"),
        ({"Queues": [{"Name": "q", "SpareNodes": 5}]}, "bad_value"),
        ({"SpendCap": {"PerHour": -0.5}}, "bad_value"),
        ({"SpendCap": {"PerMonth": "5 USD"}}, "wrong_type"),
        ({"SpendCap": {"PerHour": 1.5}}, "cap_too_low"),
    ],
)
def test_a_setting_that_cannot_be_kept_is_refused(operator, neap, code):
    operator.write("prices.yaml", "OnDemand: {c5.large: 1}")
    file = operator.write("test.yaml", cluster_file(resources(2, 4), Neap=neap))
    assert codes(operator.ask("up", file, "--prices", "prices.yaml", status=1)) == [code]


def test_a_plan_warns_of_a_cap_that_allows_no_node(operator):
    operator.write("prices.yaml", "OnDemand: {c5.large: 1}")
    for cap, expected in [(0.5, ["cap_too_low"]), (1, [])]:
        file = operator.write("test.yaml", cluster_file(Neap={"SpendCap": {"PerHour": cap}}))
        assert codes(operator.ask("plan", file, "--prices", "prices.yaml")) == expected


def test_a_plan_notes_a_fallback_without_spot(paper_cloud):
    for capacity, is_noted in [("ONDEMAND", True), ("SPOT", False)]:
        file = paper_cloud.prepare(aws_file({"CapacityType": capacity}) | {"Neap": FALLBACK})
        assert ("no_effect" in codes(paper_cloud.operator.ask("plan", file))) == is_noted
