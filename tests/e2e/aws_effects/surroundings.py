"""Proxies, GPUDirect and the rotation of logs, which show only on nodes."""

from rig import eventually

from . import HEAD, POOL, QUEUE, RESOURCE, Case, prints
from .machines import A_POOL

PROXY = "http://10.77.0.1:3128"
NODES = {HEAD: "head", POOL: "login-1", QUEUE: "q-st-c-1"}
# Stand-ins for the drivers that the agent looks for, and a log that is due for rotation.
PREPARE = """
mkdir -p /lib/modules/$(uname -r) && printf '%s.ko\\n' efa nvidia >> /lib/modules/$(uname -r)/modules.builtin
truncate -s 40M /var/log/neap/long.log
echo "$https_proxy" > /var/tmp/proxy
"""


def goes_through_the_proxy(node):
    def sign(run):
        instance = run.cluster.instances()[node]
        calls = [call for call in run.cloud.control("GET", "calls?wire=1") if call["caller"].endswith(instance)]
        assert {call["request"]["headers"].get("via") for call in calls if call["service"] != "metadata"} == {"proxy"}
        told = "cat /var/tmp/proxy; bash -lc 'echo $https_proxy'; . /etc/parallelcluster/cfnconfig; echo $cfn_proxy"
        return run.cluster.sh(told, node=node).split() == [PROXY] * 3

    return sign


def has_its_gpu_and_gpu_direct(run):
    assert run.cluster.job("echo $CUDA_VISIBLE_DEVICES", "--gres=gpu:t4:1 -C efa") == "0"
    return prints("cat /etc/modules-load.d/neap-gdr.conf", "efa_nv_peermem", NODES[QUEUE])(run)


def keeps_its_long_log(run):
    # The agent looks at the logs a minute after the boot.
    since_boot = "echo $(($(date +%s) - $(stat -c %Y /run/neap/assignment.json)))"
    eventually("the agent has done its chores", lambda: int(run.cluster.sh(f"sleep 5; {since_boot}", root=True)) > 62)
    return prints("stat -c %s /var/log/neap/long.log*", str(40 << 20))(run)


CASES = [
    Case(
        "surroundings",
        {
            **{
                f"{owner}.Networking.Proxy.HttpProxyAddress": (PROXY, goes_through_the_proxy(node))
                for owner, node in NODES.items()
            },
            f"{RESOURCE}.Efa.GdrSupport": (True, has_its_gpu_and_gpu_direct),
            "Monitoring.Logs.Rotation.Enabled": (False, keeps_its_long_log),
        },
        beside=A_POOL
        | {f"{owner}.CustomActions.OnNodeStart.Script": "prepare.sh" for owner in NODES}
        | {f"{RESOURCE}.InstanceType": "g4dn.8xlarge", f"{RESOURCE}.MinCount": 1, f"{RESOURCE}.Efa.Enabled": True},
        boots=True,
        prepare=lambda cloud: cloud.operator.write("prepare.sh", PREPARE),
    )
]
