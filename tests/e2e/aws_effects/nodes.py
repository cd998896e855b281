"""What shows on Slurm and on the nodes."""

import json

from rig import eventually
from terminal import Session

from . import HEAD, POOL, QUEUE, RESOURCE, SLURM, Case, prints, sent
from .machines import A_POOL

NODES = {HEAD: "head", POOL: "login-1", QUEUE: "q-st-c-1"}
LEAVING = "LoginNodes.Pools[1]"
BROKEN = "Scheduling.SlurmQueues[1]"


def write_scripts(cloud):
    cloud.operator.write("note.sh", 'echo "ran $1" >> /var/tmp/notes')
    cloud.operator.write("fails.sh", "exit 7")
    cloud.operator.write("hangs.sh", "sleep 600")
    cloud.operator.write("more.conf", "MaxArraySize=555\n")


def update(run, change):
    file = json.loads((run.cloud.operator.folder / "test.yaml").read_text())
    change(file)
    run.cloud.operator.up(file)


def after_an_update(sign):
    def once_updated(run):
        if not run.cluster.sh("grep OnNodeUpdated /var/tmp/notes || true"):
            update(run, lambda file: file["Scheduling"]["SlurmSettings"].update(ScaledownIdletime=9))
        return sign(run)

    return once_updated


def actions(form):
    effects = {}
    for action in ("OnNodeStart", "OnNodeConfigured", "OnNodeUpdated"):
        for owner, node in NODES.items():
            if (owner, action) == (QUEUE, "OnNodeUpdated"):
                continue
            sign = prints("cat /var/tmp/notes", f"*ran {action}*", node)
            sign = after_an_update(sign) if action == "OnNodeUpdated" else sign
            key = f"{owner}.CustomActions.{action}{form}"
            effects |= {f"{key}.Script": ("note.sh", sign), f"{key}.Args": ([action], sign)}
    return effects


def shows(what, text):
    return prints(f"scontrol show {what} | tr -s ' \\n' ' '; echo .", f"* {text} *".replace("[", "[[]"))


def is_on_own_disks(directory, node, root):
    return prints(f"touch {directory}/mine; findmnt -n -o FSROOT {directory}", f"/volumes/i-*{root}", node)


def metadata_is_open(run):
    endpoint = "$(systemctl show-environment | sed -n 's/^AWS_EC2_METADATA_SERVICE_ENDPOINT=//p')"
    ask = f"curl -sf -m 5 -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' {endpoint}/latest/api/token"
    return run.cluster.sh(f"setpriv --reuid 65534 {ask}", root=True)


def launches_what_it_can_get(run):
    run.cluster.job("true", "-w q-dy-c-[1-2]")
    return sent("CreateFleet", "TotalTargetCapacity=2&")(run) and not any(
        "MinTargetCapacity" in text for _, text in run.requests()
    )


def a_failed_node_is_kept(run):
    job = run.cluster.submit("true", "-p broken")
    kept = eventually("one is kept", lambda: run.cluster.events("kept"))[0]["nodes"]
    run.cluster.sh(f"scancel {job}")
    return kept == "broken-dy-b-1" and run.cloud.instances("broken/b")


def users_get_the_grace_period(run):
    user = Session(run.cluster, "--node", "leaving-1")
    update(run, lambda file: file["LoginNodes"]["Pools"].pop())
    user.await_text("terminated in 77 min")
    user.log_out()
    return True


def a_replacement_requeues_the_job(run):
    job = run.cluster.start_job("-w q-st-c-1")
    update(
        run, lambda file: file["Scheduling"]["SlurmQueues"][0]["ComputeResources"][0].update(InstanceType="m5.large")
    )
    return eventually("it is requeued", lambda: run.cluster.restarts(job) == 1)


def head_times_out(run):
    return [(each["code"], each["nodes"]) for each in run.result["findings"][:1]] == [("boot_timeout", "head")]


def lacks_sudo(run):
    return run.cluster.sh("sudo -n true 2>/dev/null || echo refused") == "refused"


CASES = [
    Case(
        "slurm",
        {
            f"{QUEUE}.JobExclusiveAllocation": (True, shows("partition q", "OverSubscribe=EXCLUSIVE")),
            f"{QUEUE}.CustomSlurmSettings": ({"MaxTime": "2:00:00"}, shows("partition q", "MaxTime=02:00:00")),
            f"{RESOURCE}.InstanceType": ("c5d.9xlarge", sent("CreateFleet", "InstanceType=c5d.9xlarge&")),
            f"{HEAD}.LocalStorage.EphemeralVolume.MountDir": ("/fast", is_on_own_disks("/fast", "head", "-0/data")),
            f"{QUEUE}.ComputeSettings.LocalStorage.EphemeralVolume.MountDir": (
                "/local",
                is_on_own_disks("/local", "q-st-c-1", "-0/array/data"),
            ),
            f"{RESOURCE}.MinCount": (1, lambda run: list(run.cluster.nodes("compute")) == ["q-st-c-1"]),
            f"{RESOURCE}.MaxCount": (7, shows("partition q", "TotalNodes=7")),
            f"{RESOURCE}.DisableSimultaneousMultithreading": (True, shows("node q-st-c-1", "CPUTot=18")),
            f"{RESOURCE}.SchedulableMemory": (1000, shows("node q-st-c-1", "RealMemory=1000")),
            f"{RESOURCE}.StaticNodePriority": (5, shows("node q-st-c-1", "Weight=5")),
            f"{RESOURCE}.DynamicNodePriority": (6, shows("node q-dy-c-1", "Weight=6")),
            f"{RESOURCE}.CustomSlurmSettings": ({"TmpDisk": 7}, shows("node q-dy-c-1", "TmpDisk=7")),
            f"{SLURM}.ScaledownIdletime": (7, shows("config", "SuspendTime = 420")),
            f"{SLURM}.EnableMemoryBasedScheduling": (True, shows("config", "SelectTypeParameters = CR_CPU_MEMORY")),
            f"{SLURM}.CustomSlurmSettings": ([{"MaxJobCount": 777}], shows("config", "MaxJobCount = 777")),
            f"{SLURM}.CustomSlurmSettingsIncludeFile": ("more.conf", shows("config", "MaxArraySize = 555")),
            f"{SLURM}.Dns.UseEc2Hostnames": (True, prints("hostname", "[!q]*", "q-st-c-1")),
            "Scheduling.Scheduler": ("slurm", prints("scontrol ping", "* is UP")),
            "DevSettings.Timeouts.ComputeNodeBootstrapTimeout": (444, shows("config", "ResumeTimeout = 444")),
            "Neap.FastStart": (False, shows("config", "PrologSlurmctld = (null)")),
            "Neap.Provider": ("aws", sent("RunInstances")),
            "DeploymentSettings.DisableSudoAccessForDefaultUser": (True, lacks_sudo),
            f"{POOL}.Name": ("login", prints("hostname", "login-1", "login-1")),
            f"{POOL}.Count": (1, lambda run: len(run.cloud.instances("login:login")) == 1),
            **actions(""),
        },
        beside=A_POOL | {f"{SLURM}.Dns.DisableManagedDns": True, f"{HEAD}.InstanceType": "m5d.large"},
        boots=True,
        prepare=write_scripts,
    ),
    Case(
        "upkeep",
        {
            **actions(".Sequence[]"),
            f"{HEAD}.Imds.Secured": (False, metadata_is_open),
            "Scheduling.ScalingStrategy": ("best-effort", launches_what_it_can_get),
            f"{BROKEN}.Name": ("broken", shows("partition broken", "TotalNodes=1")),
            f"{BROKEN}.ComputeResources[].Name": ("b", shows("partition broken", "Nodes=broken-dy-b-1")),
            f"{LEAVING}.GracetimePeriod": (77, users_get_the_grace_period),
            f"{SLURM}.QueueUpdateStrategy": ("TERMINATE", a_replacement_requeues_the_job),
            "Neap.HoldFailedNodes": (30, a_failed_node_is_kept),
        },
        beside=A_POOL
        | {key.replace(POOL, LEAVING): value for key, value in A_POOL.items()}
        | {
            f"{LEAVING}.Name": "leaving",
            f"{RESOURCE}.MinCount": 1,
            f"{BROKEN}.Networking.SubnetIds": A_POOL[f"{POOL}.Networking.SubnetIds"],
            f"{BROKEN}.CustomActions.OnNodeStart.Script": "fails.sh",
            f"{BROKEN}.ComputeResources[].InstanceType": "c5.large",
            f"{BROKEN}.ComputeResources[].MaxCount": 1,
        },
        boots=True,
        prepare=write_scripts,
    ),
    Case(
        "head-timeout",
        {"DevSettings.Timeouts.HeadNodeBootstrapTimeout": (12, head_times_out)},
        beside={f"{HEAD}.CustomActions.OnNodeStart.Script": "hangs.sh"},
        boots=True,
        fails=True,
        prepare=write_scripts,
    ),
]
