"""The real planner against models of Slurm and a cloud; and the model of Slurm against the real one."""

import subprocess

import pytest
from rig import CONTROLLER, SIMULATE, cluster_file, eventually, resources


def simulate(*arguments, stdin=""):
    return subprocess.run([SIMULATE, *map(str, arguments)], input=stdin, capture_output=True, text=True)


@pytest.mark.parametrize(
    "arguments",
    [("faults", 1, 2000), ("updates", 1, 500), ("states",), ("starts",)],
    ids=["2000 histories of faults", "an update equals a creation", "every state has an owner", "and comes to rest"],
)
def test_invariants_hold(arguments):
    done = simulate(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("bug", "violation"),
    [
        ("failed-listing-is-empty", "the healthy busy node"),
        ("no-idempotency-token", "two instances were started for one node"),
        ("no-latch-cure", "capacity did not return"),
    ],
)
def test_a_planted_bug_is_caught(bug, violation):
    done = simulate("faults", 1, 100, bug)
    assert done.returncode == 1 and violation in done.stdout, done.stdout


def test_a_month_never_launches_past_its_cap():
    done = simulate("months", 1, 2)
    assert done.returncode == 0, done.stdout + done.stderr
    forgetful = simulate("months", 1, 1, "spend-not-kept")
    assert forgetful.returncode == 1 and "a launch passed the monthly cap" in forgetful.stdout


# Each runs on a node of its own, all in step. Jobs start together, as each waits for a 30 s tick of Slurm's.
HISTORIES = [
    "down resume power_down resume submit cancel",
    "drain resume restart submit power_down resume",
    "noresp submit power_down resume down power_down",
    "down power_down resume resume drain power_down",
    "power_up down power_down_force drain resume power_down",
    "submit down start_now power_down_force resume drain",
    "submit boot drain cancel resume power_down",
    "submit boot kill down power_down_force resume",
    "submit boot requeue start_now cancel power_down",
    "submit boot power_down cancel kill resume",
    "power_up boot down resume drain power_down",
]

SLURMD = """
sed -e 's|^SlurmdPidFile=.*|SlurmdPidFile=/run/%n.pid|' -e 's|^SlurmdSpoolDir=.*|SlurmdSpoolDir=/var/spool/%n|' \\
    $SLURM_CONF > /etc/slurm/nodes.conf
mkdir -p /var/spool/{node}; SLURM_CONF=/etc/slurm/nodes.conf slurmd -b -N {node} </dev/null >/dev/null 2>&1
"""


def command_for(step, queue):
    node, job = f"{queue}-dy-c-1", f"$(squeue -h -p {queue} -o %i)"
    return {
        "submit": f"sbatch -p {queue} --exclusive -o /dev/null --wrap 'sleep 3600'",
        "cancel": f"scancel {job}",
        "requeue": f"scontrol requeue Incomplete {job}",
        "start_now": f"scontrol update jobid={job} starttime=now",
        "restart": "scontrol reconfigure",
        "boot": SLURMD.format(node=node),
        "kill": f"kill -9 $(cat /run/{node}.pid)",
        "down": f"scontrol update nodename={node} state=down reason=test",
        "drain": f"scontrol update nodename={node} state=drain reason=test",
    }.get(step, f"scontrol update nodename={node} state={step} || true")


def normal(state, job):
    return sorted(state.upper().replace("MIXED", "ALLOCATED").split("+")), job


def test_the_model_agrees_with_real_slurm(operator):
    names = [f"p{index}" for index in range(len(HISTORIES))]
    queues = [
        {"Name": name, **resources(0, 1, CustomSlurmSettings={"Port": 7000 + index})}
        for index, name in enumerate(names)
    ]
    quick = {"CustomSlurmSettings": [{"SchedulerParameters": "sched_interval=1"}]}
    cluster = operator.up(cluster_file(slurm=quick, queues=queues))
    cluster.sh(f"rm /run/neap-local/services/controller.json; pkill -9 {CONTROLLER}", root=True)
    predicted = [simulate("slurm", stdin=history).stdout.splitlines() for history in HISTORIES]

    def observed():
        states = cluster.slurm_states()
        lines = map(str.split, cluster.sh("squeue -h -O Partition,State,RestartCnt").splitlines())
        jobs = {queue: f"{state}/{restarts}" for queue, state, restarts in lines}
        return [normal("+".join(states[f"{name}-dy-c-1"] - {"planned"}), jobs.get(name, "-")) for name in names]

    for step, commands in enumerate(zip(*map(str.split, HISTORIES), strict=True)):
        # Slurm takes a node only if it booted in a later second than it was asked for.
        cluster.sh("sleep 1\n" + "\n".join(map(command_for, commands, names)), root=True)
        expected = [normal(*lines[step].split()) for lines in predicted]
        try:
            eventually("Slurm agrees", lambda expected=expected: observed() == expected, timeout=60)
        except AssertionError:
            assert observed() == expected, f"after {commands}"
