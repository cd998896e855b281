"""`check --online`, `plan`, `up` and `down` on Google Cloud, with VMs that do not boot."""

import collections
import shutil

import pytest
from cloud_rig import aws_file
from gcp_rig import COMPUTE, PROJECT, REGION, USER_CREDENTIALS, ZONE, blueprint, filestore, module

PEERING = module("psa", "modules/network/private-service-access", "network")


def whole(name="test"):
    """One resource of every kind, and one of each call that makes them."""
    more = (
        PEERING,
        module(
            "scratch",
            "modules/file-system/managed-lustre",
            "network",
            "psa",
            local_mount="/scratch",
            name=f"{name}-scratch",
            remote_mount="scratch",
        ),
        module("objects", "modules/file-system/cloud-storage-bucket", local_mount="/objects"),
        module("nfs", "community/modules/file-system/nfs-server", "network", local_mounts=["/apps"]),
        module("robot", "modules/project/service-account", name="robot", project_roles=["storage.objectViewer"]),
    )
    return blueprint({"enable_placement": True}, name=name, storage=filestore(), more=more)


def kinds(google):
    return collections.Counter(kind for kind, _ in google.resources())


def up(google, file, status=0):
    return google.operator.ask("up", *google.prepare(file), "--no-wait", status=status)


def refusal(google, file):
    google.control("DELETE", "calls")
    finding = up(google, file, status=1)["findings"][-1]
    assert google.calls(mutates=True) == []
    return finding


def down(google, *flags, name="test"):
    receipt = google.operator.ask("down", name, "--project", PROJECT, *flags)
    assert (receipt["ok"], receipt["remaining"]) == (True, [])
    return receipt


def steps_of(document):
    return {(step["action"], step["kind"]) for step in document["steps"]}


def delete_by_hand(google, vms):
    for vm in vms:
        google.change("DELETE", f"{COMPUTE}/zones/{vm['zone']}/instances/{vm['name']}")


def project_members(google):
    policy = google.api("POST", f"cloudresourcemanager/v1/projects/{PROJECT}:getIamPolicy", {})
    return sorted((each["role"], member) for each in policy["bindings"] for member in each["members"])


def test_plan_shows_what_up_makes_and_down_removes(paper_google):
    google = paper_google
    members = project_members(google)
    plan = google.operator.ask("plan", *google.prepare(whole()))
    assert google.calls(mutates=True) == [] and [each.name for each in google.operator.home.iterdir()] == ["prices"]
    assert up(google, whole())["steps"] == plan["steps"]
    assert google.calls(action="projects.setCommonInstanceMetadata") == []

    google.control("DELETE", "calls")
    assert up(google, whole())["steps"] == [] and google.calls(mutates=True) == []
    assert [(each["name"], each["project"]) for each in google.operator.ask("list")["clusters"]] == [("test", PROJECT)]

    shutil.rmtree(google.operator.home)
    assert google.operator.ask("status", "test", status=1)["findings"][0]["code"] == "no_such_cluster"
    assert google.operator.ask("status", "test", "--project", PROJECT)["state"] == "creating"
    made = sorted(step["kind"] for step in plan["steps"] if step["kind"] != "configuration")
    receipt = down(google, "--delete-data")
    assert sorted(each["kind"] for each in receipt["deleted"]) == made and receipt["deleted"][0]["kind"] == "instance"
    assert google.resources() == [] and project_members(google) == members


def test_lost_state_and_instances_deleted_by_hand_cause_no_conflict(paper_google):
    google, file = paper_google, blueprint(storage=filestore())
    up(google, file)
    before = kinds(google)
    shutil.rmtree(google.operator.home)
    delete_by_hand(google, google.instances())
    assert (
        google.operator.ask("leftovers", "--project", PROJECT, "--delete", "test", status=1)["findings"][0]["code"]
        == "has_data"
    )
    assert steps_of(up(google, file)) == {("create", "instance")} and kinds(google) == before
    shutil.rmtree(google.operator.home)
    down(google, "--delete-data")
    assert google.resources() == []


@pytest.mark.parametrize("is_peered", [False, True])
def test_filestore_and_its_network_are_kept_listed_and_adopted(paper_google, is_peered):
    google = paper_google
    storage = filestore() | {"use": ["network", *["psa"] * is_peered]}
    file = blueprint(storage=storage, more=(PEERING,) * is_peered)
    expected = {"filestore", "network", *["private-service-access"] * is_peered}
    up(google, file)
    before = kinds(google)
    assert {each["kind"] for each in down(google)["kept"]} == expected
    left = google.operator.ask("leftovers", "--project", PROJECT, status=1)["leftovers"]
    assert {(each["deployment"], each["kind"]) for each in left} == {("test", kind) for kind in expected}
    assert {kind for action, kind in steps_of(up(google, file)) if action == "adopt"} == expected
    assert kinds(google) == before and len(google.calls(service="file", action="instances.create")) == 1
    assert up(google, file)["steps"] == []
    down(google)
    google.operator.ask("leftovers", "--project", PROJECT, "--delete", "test", "--delete-data")
    assert google.resources() == []


@pytest.mark.parametrize(
    ("path", "warning"), [("/home", "the queue is on it"), ("/data", "the queue and /home are on it")]
)
def test_down_says_where_home_is_and_keeps_its_data_in_reach(paper_google, path, warning):
    operator = paper_google.operator
    up(paper_google, blueprint(storage=filestore(path)))
    assert warning in operator.run("down", "test", "--yes").stderr
    assert f"--project {PROJECT} --delete-data" in operator.ask("list")["findings"][0]["fix"]
    operator.ask("down", "test", "--delete-data")
    assert paper_google.resources() == [] and list(operator.home.glob("clusters/*")) == []


SHARES = 3


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("verb", ["up", "down"])
def test_killed_after_each_mutating_call_and_finished_by_either_verb(paper_google, verb, share):
    google = paper_google
    up(google, whole())
    everything, members = kinds(google), project_members(google)
    down(google, "--delete-data")
    commands = {"up": (*google.prepare(whole()), "--no-wait"), "down": ("test", "--project", PROJECT, "--delete-data")}
    nth = share + 1
    while True:
        if verb == "down":
            up(google, whole())
        if not google.killed_after(nth, verb, *commands[verb]):
            break
        up(google, whole())
        assert (kinds(google), project_members(google)) == (everything, members), nth
        assert up(google, whole())["steps"] == [], nth
        if verb == "up":
            down(google, "--delete-data")
        google.killed_after(nth, verb, *commands[verb])
        down(google, "--delete-data")
        assert google.resources() == [], nth
        nth += SHARES
    assert nth > 25


@pytest.mark.parametrize("trouble", ["lost_reply", "throttle", "lag"])
def test_a_troubled_cloud_gets_each_resource_once(paper_google, trouble):
    google = paper_google
    up(google, whole())
    everything = kinds(google)
    down(google, "--delete-data")
    if trouble == "lag":
        passing = dict.fromkeys(["pending", "shutting-down", "operation", "peering", "file-system"], 0.5)
        google.configure(visibility_lag=1, iam_lag=2, transitions=passing, page_size=1, wait_seconds=0.2)
    else:
        for action in {f"{call['service']}:{call['action']}" for call in google.calls()}:
            google.fault(trouble, action=action, count=1)
    up(google, whole())
    assert kinds(google) == everything
    down(google, "--delete-data")
    assert google.resources() == []


@pytest.mark.parametrize(
    "fault",
    [{"kind": "unreachable", "zone": ZONE}, {"kind": "error", "code": "invalid", "status": 400, "action": "routers.*"}],
)
def test_a_listing_that_fails_is_not_taken_for_empty(paper_google, fault):
    google = paper_google
    up(google, blueprint())
    before = google.resources()
    google.fault(**fault)
    assert not google.operator.ask("down", "test", status=1)["ok"] and not up(google, blueprint(), status=1)["ok"]
    assert google.resources() == before


def test_names_that_share_their_first_ten_characters_do_not_collide(paper_google):
    google = paper_google
    first, second = "hpc-cluster-production-europe-1", "hpc-cluster-production-europe-2"
    up(google, blueprint(name=first, storage=filestore()))
    one, theirs = kinds(google), google.resources()
    up(google, blueprint(name=second, storage=filestore()))
    assert kinds(google) == one + one
    down(google, "--delete-data", name=second)
    assert google.resources() == theirs


def test_an_unmarked_resource_with_a_needed_name_stops_up_before_it_makes_anything(paper_google):
    google = paper_google
    planted = google.plant("network", name="test-net")
    finding = refusal(google, blueprint())
    assert finding["code"] == "name_taken" and "test-net" in finding["message"]
    assert f"neap leftovers --project {PROJECT} --delete test" in finding["fix"]
    renamed = google.operator.ask("plan", *google.prepare(blueprint()), "--name", "second", status=1)
    assert renamed["findings"][-1]["fix"] == finding["fix"]
    down(google)
    assert google.planted() == planted
    google.operator.ask("leftovers", "--project", PROJECT, "--delete", "test")
    up(google, blueprint())


def test_what_someone_else_has_put_in_the_network_is_named_and_left(paper_google):
    google = paper_google
    up(google, blueprint())
    google.plant("firewall", name="theirs", network="test-net", allowed=[{"IPProtocol": "tcp"}])
    receipt = google.operator.ask("down", "test", status=1)
    assert receipt["findings"][0]["code"] == "held" and "firewalls/theirs" in receipt["findings"][0]["message"]
    google.change("DELETE", f"{COMPUTE}/global/firewalls/theirs")
    down(google)
    assert google.resources() == []


def test_a_stopped_head_is_started_and_deleted_accounts_are_made_anew(paper_google):
    google = paper_google
    up(google, blueprint())
    (head,), members = google.instances(), project_members(google)
    google.change("POST", f"{COMPUTE}/zones/{ZONE}/instances/{head['name']}/stop")
    assert steps_of(up(google, blueprint())) == {("update", "instance")}
    assert [(each["name"], each["state"]) for each in google.instances()] == [(head["name"], head["state"])]
    google.api("DELETE", f"iam/v1/projects/{PROJECT}/serviceAccounts/{head['account']}")
    assert ("replace", "instance") in steps_of(up(google, blueprint()))
    assert project_members(google) == members and up(google, blueprint())["steps"] == []


def test_changes_in_place_and_changes_that_cannot_be(paper_google):
    google = paper_google
    up(google, blueprint(storage=filestore(size_gb=2560)))
    grown = blueprint(controller={"labels": {"team": "a"}}, storage=filestore(size_gb=3072))
    assert {("update", "filestore"), ("update", "instance")} <= steps_of(up(google, grown))
    (share,) = google.api("GET", f"file/v1/projects/{PROJECT}/locations/-/instances")["instances"]
    assert share["fileShares"][0]["capacityGb"] == "3072" and len(google.instances(team="a")) == 1
    assert up(google, grown)["steps"] == []
    assert refusal(google, blueprint(storage=filestore(filestore_tier="BASIC_HDD")))["code"] == "cannot_change"
    assert "zone" in refusal(google, blueprint(controller={"zone": "us-central1-b"}, storage=filestore()))["message"]
    up(google, blueprint())
    assert kinds(google)["filestore"] == 1


@pytest.mark.parametrize(
    ("settings", "file", "code", "words"),
    [
        ({"disabled_apis": ["file.*"]}, blueprint(storage=filestore()), "api_disabled", "file.googleapis.com"),
        ({"disabled_apis": ["compute.*"]}, blueprint(), "api_disabled", "compute.googleapis.com"),
        ({"operator_lacks": ["compute.routers.create"]}, blueprint(), "permission_missing", "compute.routers.create"),
        ({"quotas": {"N2_CPUS": 3}}, blueprint({"node_count_static": 2}), "quota", "N2_CPUS in us-central1 leaves 3"),
        ({"zone_lacks": {ZONE: ["n2-*"]}}, blueprint(), "unknown_instance_type", f"n2-standard-2 in {ZONE}"),
        ({}, blueprint({"instance_image": {"family": "nowhere", "project": PROJECT}}), "not_found", "family/nowhere"),
        ({}, blueprint({"zone": "europe-west4-a"}), "wrong_region", "europe-west4-a"),
        ({"absent_projects": [PROJECT]}, blueprint(), "no_project", PROJECT),
    ],
)
def test_check_online_names_what_would_stop_the_cluster(paper_google, settings, file, code, words):
    google = paper_google
    path = google.operator.write("test.yaml", file)
    google.configure(**settings)
    google.expected_denials.add("projects.get")
    google.operator.ask("check", path)
    assert google.calls() == []
    errors = [
        each
        for each in google.operator.ask("check", path, "--online", status=1)["findings"]
        if each["severity"] == "error"
    ]
    assert [each["code"] for each in errors] == [code] and words in errors[0]["message"]
    assert google.calls(mutates=True) == []


def test_check_online_passes_a_sound_project_and_warns_of_a_quota_that_limits(paper_google):
    google = paper_google
    before = google.operator.ask("check", *google.prepare(whole()))["findings"]
    assert google.operator.ask("check", *google.prepare(whole()), "--online")["findings"] == before
    google.configure(quotas={"N2_CPUS": 6})
    (finding,) = google.operator.ask("check", *google.prepare(blueprint()), "--online")["findings"]
    assert (finding["code"], finding["severity"]) == ("quota", "warning") and "would need 8" in finding["message"]


def test_an_api_that_is_off_stops_only_the_clusters_that_need_it(paper_google):
    google = paper_google
    google.configure(disabled_apis=["file.*", "lustre.*", "servicenetworking.*"])
    assert "gcloud services enable file.googleapis.com" in refusal(google, blueprint(storage=filestore()))["fix"]
    up(google, blueprint())
    down(google)


def test_a_parallelcluster_file_is_not_for_google(paper_google):
    path = paper_google.operator.write("test.yaml", aws_file())
    assert not paper_google.operator.ask("up", path, "--provider", "gcp", "--project", PROJECT, status=1)["ok"]
    assert paper_google.calls() == []


@pytest.mark.parametrize("kind", ["user", "key", "impersonated", "gcloud"])
def test_each_kind_of_credentials(paper_google, kind):
    google, caller = paper_google, "operator"
    key = google.service_account_key("deployer", "roles/viewer", "roles/storage.admin")
    email = f"deployer@{PROJECT}.iam.gserviceaccount.com"
    if kind == "user":
        google.sign_in(USER_CREDENTIALS)
    elif kind == "key":
        google.sign_in(key)
        caller = f"account/{email}/key"
    elif kind == "impersonated":
        url = f"https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/{email}:generateAccessToken"
        source = {"source_credentials": USER_CREDENTIALS, "service_account_impersonation_url": url}
        google.sign_in({"type": "impersonated_service_account", **source})
        caller = f"account/{email}/impersonated"
    else:
        del google.operator.environment["GOOGLE_OAUTH_ACCESS_TOKEN"]
        assert (
            google.operator.ask("plan", *google.prepare(blueprint()), status=1)["findings"][0]["code"]
            == "no_credentials"
        )
        google.operator.write("bin/gcloud", '#!/bin/sh\n[ "$2" = print-access-token ] && echo testing\n').chmod(0o755)
        google.operator.environment["PATH"] = f"{google.operator.folder}/bin:/usr/bin:/bin"
    google.operator.ask("plan", *google.prepare(blueprint()))
    assert {call["caller"] for call in google.calls(service="compute")} == {caller}


def test_the_real_gcloud_lists_what_neap_made(paper_google, gcloud):
    up(paper_google, blueprint(storage=filestore()))
    (vm,) = gcloud("compute", "instances", "list", "--filter=labels.neap-cluster=test")
    (address,) = gcloud("compute", "addresses", "list", "--filter=addressType=INTERNAL")
    assert vm["status"] == "RUNNING" and vm["networkInterfaces"][0]["networkIP"] == address["address"]
    (router,) = gcloud("compute", "routers", "list", f"--regions={REGION}")
    assert router["network"].endswith("/test-net") and router["description"].startswith("neap cluster=test ")
    assert [each["labels"]["neap-cluster"] for each in gcloud("filestore", "instances", "list")] == ["test"]
