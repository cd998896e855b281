"""Short jobs on warm nodes, against the same Slurm without neap's hooks.   jobs.py [JOBS [ROUNDS]]

Four static nodes have 64 CPUs between them. The jobs, each `sleep 1`, are submitted one by one to a closed queue, and
the time runs from its opening until Slurm has recorded the last as completed. The other side has the same slurm.conf
but for PrologSlurmctld, and its controller is stopped. The sides take turns, each time on a new cluster, and the times
are medians.
"""

import statistics
import sys

from rig import CONTROLLER, Operator, cluster_file, resources

# All that FastStart sets besides the prolog.
SAME_SETTINGS = [
    {"SlurmctldParameters": "power_save_interval=1,power_save_min_interval=0"},
    {"SchedulerParameters": "batch_sched_delay=0"},
    {"ResumeRate": 0},
    {"SuspendRate": 0},
]
RUN = """
scontrol update partitionname=q state=down
for _ in $(seq {jobs}); do sbatch --quiet --output /dev/null --wrap 'sleep 1'; done
exec 3< <(tail -F -n +1 /var/lib/neap/volume/slurm/completed-jobs.txt 2>/dev/null); follower=$!
date +%s.%N
scontrol update partitionname=q state=up
timeout {patience} head -n {jobs} <&3 | grep -c JobState=COMPLETED
date +%s.%N; kill $follower
"""


def time_jobs(operator: Operator, jobs: int, hooked: bool) -> tuple[float, set[str]]:
    """Also gives the lines of slurm.conf."""
    nodes = resources(4, 4, InstanceType="c5.4xlarge")
    settings = {} if hooked else {"CustomSlurmSettings": SAME_SETTINGS}
    cluster = operator.up(cluster_file(nodes, settings, Neap={"FastStart": hooked}))
    if not hooked:
        cluster.sh(f"kill -STOP $(pgrep {CONTROLLER})", root=True)
    began, completed, ended = map(float, cluster.sh(RUN.format(jobs=jobs, patience=280), root=True).split())
    assert completed == jobs
    lines = set(cluster.sh("cat /etc/slurm/slurm.conf").splitlines())
    if not hooked:
        cluster.sh(f"kill -CONT $(pgrep {CONTROLLER})", root=True)
    cluster.ask("down", "--delete-data")
    return ended - began, lines


def main(jobs: int = 1000, rounds: int = 2) -> None:
    operator = Operator()
    times: dict[bool, list[float]] = {True: [], False: []}
    files = {}
    try:
        for number in range(rounds):
            for hooked in (True, False) if number % 2 else (False, True):
                seconds, files[hooked] = time_jobs(operator, jobs, hooked)
                times[hooked].append(seconds)
    finally:
        operator.close()
    assert files[True] ^ files[False] == {"PrologSlurmctld=/opt/neap/bin/neap-prolog"}, files[True] ^ files[False]
    ours, theirs = statistics.median(times[True]), statistics.median(times[False])
    print(f"{jobs} one-second jobs on warm nodes: {ours:.1f} s; without neap's hooks: {theirs:.1f} s")
    print(f"  {ours / theirs:.2f} times; target 1.1: {'met' if ours <= 1.1 * theirs else 'MISSED'}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
