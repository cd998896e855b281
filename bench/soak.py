"""Mixed jobs on a local cluster under random faults and updates.   soak.py [MINUTES [SEED]]

Every few seconds it submits a job: of one node or several, shared or exclusive, an array, or one that waits for
another. Two or three times a minute it kills, hangs or reclaims a node, takes a nodeset's capacity away for a while, or
ends a daemon; and once a minute it starts an update, while the faults go on. The seed fixes these choices, but not the
moment at which each meets the cluster. The controller is killed only in the first third, so that its memory in the last
can be held against that in the second. Some logs start at their limits, which half an hour would not reach.

Then the faults stop, and it checks each claim and prints it. It fails if any is false, and then keeps the logs.
"""

import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from rig import CONTROLLER, PROGRAM, Cluster, Document, Operator, cluster_file, eventually, idle_seconds, login_pool

NODESETS = ("c", "d")
LOG_LIMIT = 32 << 20
BOOT_LOG_LIMIT = 256 << 10
# The longest backoff, and time for the queue.
RECOVERY = 15 * 60
COMPLETIONS = "/var/lib/neap/volume/slurm/completed-jobs.txt"
RECORDS = "/var/lib/neap/volume/controller"
FOOTPRINT = f"cd /proc/$(pgrep -o {CONTROLLER}); awk '/RssAnon/ {{print $2 * 1024}}' status; ls fd | wc -l"
STRAYS = "ps -eo stat,comm | grep -E '^Z|neap-p' || true"
# In seconds: the sleep before _reap_procs in Slurm 22.05's power_save.c.
POWER_SAVE_ROUND = 1
UPDATES = ("time limit", "Slurm setting", "node script", "size", "other queue", "login nodes")


class Soak:
    def __init__(self, operator: Operator, seed: int) -> None:
        self.operator = operator
        self.seed = seed
        self.versions = dict.fromkeys(UPDATES, 0)
        self.cluster: Cluster = operator.up(self.file())
        self.store = operator.home / "local/test/store"
        self.jobs: dict[str, int] = {}  # with the count of its tasks
        self.done: Counter[str] = Counter()
        self.update: subprocess.Popen[str] | None = None
        self.shortage_ends: float | None = None
        self.memory: tuple[list[int], list[int], list[int]] = ([], [], [])
        self.story: list[str] = []
        self.descriptors = self.footprint()[1]

    def file(self) -> Document:
        version = self.versions
        self.operator.write("setup.sh", f"echo {version['node script']}")
        nodes = [{"Name": name, "InstanceType": "c5.large", "MaxCount": 4} for name in NODESETS]
        nodes[0] |= {"MinCount": 1}
        nodes[1] |= {"MaxCount": 3 + version["size"] % 2}
        queue = {
            "ComputeResources": nodes,
            "CustomSlurmSettings": {"MaxTime": 100 + version["time limit"]},
            "CustomActions": {"OnNodeConfigured": {"Script": "setup.sh"}},
        }
        other = {
            "Name": f"other{version['other queue']}",
            "ComputeResources": [{"Name": "c", "InstanceType": "c5.large", "MinCount": 1, "MaxCount": 1}],
        }
        slurm = idle_seconds(20)
        slurm["CustomSlurmSettings"] += [{"MaxJobCount": 5000 + version["Slurm setting"]}]
        logins = login_pool(1, InstanceType=("t3.small", "t3.medium")[version["login nodes"] % 2])
        return cluster_file(queue, slurm, queues=[other], LoginNodes=logins)

    def note(self, kind: str, detail: str = "") -> None:
        self.done[kind] += 1
        self.story.append(f"{time.strftime('%T', time.gmtime())} {kind} {detail}")

    def footprint(self) -> tuple[int, int]:
        def look() -> list[str]:
            return re.findall(r"\A(\d+)\n(\d+)\Z", self.cluster.sh(FOOTPRINT, root=True, status=None))

        memory, descriptors = map(int, eventually("the controller runs", look)[0])
        return memory, descriptors

    def fill_logs(self) -> None:
        self.cluster.sh(f"truncate -s {LOG_LIMIT} /var/log/neap/controller.log", root=True)
        self.cluster.sh(f"yes | head -c {BOOT_LOG_LIMIT} > /run/neap-local/store/reports/logs/q-dy-c-1.log", root=True)

    def submit(self, dice: random.Random) -> None:
        last = next(reversed(self.jobs), None)
        flags = dice.choice(["", "", "--exclusive", "-N2", "-N3", "--array=1-3", "after"])
        if flags == "after":
            flags = f"--dependency=afterok:{last}" if last else ""
        work = f"{'srun ' if flags.startswith('-N') else ''}sleep {dice.choice([1, 2, 5, 10, 20, 40])}"
        # Slurm forgets a job five minutes after its end, but the last one is never that old.
        job = self.cluster.submit(
            f"{work}\necho ${{SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}}_$SLURM_ARRAY_TASK_ID >> done", flags
        )
        self.jobs[job] = 3 if "array" in flags else 1
        self.story.append(f"{time.strftime('%T', time.gmtime())} job {job} {flags} {work}")

    def harm(self, dice: random.Random, third: int) -> None:
        kind = dice.choice(["kill", "kill", "hang", "reclaim", "reclaim", "no-capacity", "daemon", "daemon"])
        nodes = sorted(name for name, node in self.cluster.nodes().items() if node["role"] != "head")
        node, nodeset, seconds = nodes[int(dice.random() * len(nodes))], dice.choice(NODESETS), dice.uniform(10, 60)
        daemon = dice.choice(["controller", "agent", "slurmctld"])
        if kind == "no-capacity":
            self.cluster.ask("inject", kind, f"q/{nodeset}")
            self.shortage_ends = time.monotonic() + seconds
            self.note(kind, nodeset)
        elif kind != "daemon":
            # The node may have gone since.
            if self.operator.run("inject", "test", kind, node, status=None).returncode == 0:
                self.note(kind, node)
        elif daemon == "agent" or (daemon == "controller" and third > 0):
            self.cluster.sh("kill -KILL $(pgrep -f 'internal agen[t]')", node=node, root=True, status=None)
            self.note("killed agent", node)
        else:
            # A slurmctld that is killed forgets its latest jobs.
            target = f"-KILL $(pgrep {CONTROLLER})" if daemon == "controller" else "$(pgrep -ox slurmctld)"
            self.cluster.sh(f"kill {target}", root=True, status=None)
            self.note(f"ended {daemon}")

    def follow_update(self, wait: bool = False) -> None:
        if self.update and (wait or self.update.poll() is not None):
            answer = json.loads(self.update.communicate()[0])
            causes = [each["code"] for each in answer["findings"] if each["severity"] == "error"]
            self.note(
                f"updates that reported {causes[0]}" if causes else "updates done", json.dumps(answer["findings"])
            )
            self.update = None

    def start_update(self, dice: random.Random) -> None:
        what = dice.choice(UPDATES)
        if self.update is None:
            self.versions[what] += 1
            self.update = self.operator.start("up", "--json", "--yes", self.operator.write("test.yaml", self.file()))
            self.note("updates", what)

    def run(self, seconds: float) -> None:
        began = time.monotonic()

        def third() -> int:
            return min(int(3 * (time.monotonic() - began) / seconds), 2)

        # Each has dice of its own, so that its choices do not depend on the others' timing.
        activities: list[tuple[float, Callable[[random.Random], None]]] = [
            (6, self.submit),
            (24, lambda dice: self.harm(dice, third())),
            (60, self.start_update),
            (10, lambda _: self.memory[third()].append(self.footprint()[0])),
        ]
        dice = [random.Random(f"{self.seed} {index}") for index in range(len(activities))]
        due = [began + period / 2 for period, _ in activities]
        while time.monotonic() < began + seconds:
            for index, (period, act) in enumerate(activities):
                if time.monotonic() >= due[index]:
                    act(dice[index])
                    due[index] = time.monotonic() + period * dice[index].uniform(0.5, 1.5)
            if self.shortage_ends and time.monotonic() >= self.shortage_ends:
                self.end_shortages()
            self.follow_update()
            time.sleep(0.5)
        self.end_shortages()
        self.follow_update(wait=True)

    def end_shortages(self) -> None:
        """This also thaws any node that hangs and has not been replaced yet."""
        self.cluster.ask("inject", "clear", "all")
        self.shortage_ends = None
        self.note("cleared")

    def is_at_rest(self) -> bool:
        status = self.cluster.status()
        return bool(
            status["state"] == "ready"
            and status["capacity"]["usable"] == status["capacity"]["configured"]
            and all(node["condition"] in ("idle", "ready") and "-dy-" not in node["name"] for node in status["nodes"])
            and self.cluster.sh("squeue -h", status=None) == ""
            and self.cluster.sh(f"ls {RECORDS}/requeues", root=True) == ""
        )

    def await_rest(self) -> bool:
        deadline = time.monotonic() + RECOVERY
        while not (rests := self.is_at_rest()) and time.monotonic() < deadline:
            time.sleep(3)
        return rests

    def job_claims(self) -> dict[str, bool]:
        records = re.findall(r"(?m)^JobId=(\d+) .*JobState=(\w+)", self.cluster.sh(f"cat {COMPLETIONS}", root=True))
        bad = {job: state for job, state in dict(records).items() if state != "COMPLETED"}
        finished = Counter(line.split("_")[0] for line in set(self.cluster.sh("cat done").split()))
        return {
            f"all {sum(self.jobs.values())} jobs ran to their last line": finished == Counter(self.jobs),
            f"Slurm has each as completed, after {len(records) - len(dict(records))} requeues {bad or ''}": not bad
            and len(dict(records)) == sum(self.jobs.values()),
        }

    def strays(self) -> str:
        """The last node's power-down may just have run a hook, which slurmctld collects in its next round."""
        deadline = time.monotonic() + 3 * POWER_SAVE_ROUND
        while (seen := self.cluster.sh(STRAYS)) and time.monotonic() < deadline:
            time.sleep(0.1)
        return seen

    def leak_claims(self) -> dict[str, bool]:
        nodes = self.cluster.nodes()
        records = self.cluster.sh(f"cd {RECORDS}; find bindings launches requeues staged -type f", root=True).split()
        names = re.findall(r"(?m)^10\.77\.\S+ (\S+)", self.cluster.sh("cat /etc/hosts"))
        strays = self.strays()
        descriptors = self.footprint()[1]
        return {
            f"there is a sandbox for each of the {len(nodes)} nodes": len(self.operator.sandboxes()) == len(nodes),
            "the controller has records of just these": sorted(records) == sorted(f"bindings/{n}.json" for n in nodes),
            "only they have an address on the head": sorted(names) == sorted(nodes),
            f"no hook or zombie is left {strays}": not strays,
            # A pass holds a few while it reads Slurm.
            f"the controller holds {descriptors} descriptors; at first {self.descriptors}": descriptors
            <= self.descriptors + 6,
        }

    def size_claims(self) -> dict[str, bool]:
        middle, last = (max(samples) for samples in self.memory[1:])
        sizes = self.cluster.sh("stat -c '%n %s' /var/log/neap/*.log /var/log/slurmctld.log", root=True).split()
        largest = max(map(int, sizes[1::2]))
        boot_logs = {log.stem: log.stat().st_size for log in self.store.glob("reports/logs/*")}
        # An update's canaries, and the nodes that it removes.
        foreign = set(boot_logs) - set(self.cluster.slurm_states()) - set(self.cluster.nodes())
        events = len(self.cluster.ask("events")["events"])
        stored = sum(file.stat().st_size for file in self.store.rglob("*") if file.is_file())
        return {
            f"the controller's own memory peaks at {middle / 1e6:.1f} MB, then at {last / 1e6:.1f} MB": last
            <= 1.25 * middle + 2e6,
            f"the head's largest log has {largest / 1e6:.2f} MB": largest < LOG_LIMIT,
            f"the store has {stored / 1e6:.2f} MB, {events} events and {len(foreign)} logs of former nodes": events
            <= 2000
            and max(boot_logs.values()) <= BOOT_LOG_LIMIT
            and len(foreign) <= 6,
        }

    def keep_logs(self) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="neap-soak-"))
        (folder / "story.txt").write_text("\n".join(self.story) + "\n")
        shutil.copytree(self.store / "reports", folder / "reports")
        logs = f"/var/log/neap/controller.log /var/log/slurmctld.log {COMPLETIONS} /home/*/slurm-*.out"
        (folder / "head.txt").write_text(self.cluster.sh(f"squeue; sinfo; tail -n +1 {logs}", root=True, status=None))
        return folder


def main(minutes: float = 30, seed: float = 1) -> None:
    operator = Operator()
    # A copy, so that a build meanwhile is no update.
    operator.argv = [shutil.copy(PROGRAM, operator.folder)]
    try:
        soak = Soak(operator, int(seed))
        claims = {"it has run to its end": False}
        try:
            soak.fill_logs()
            soak.run(60 * minutes)
            stopped = time.monotonic()
            rests = soak.await_rest()
            claims = {
                f"all capacity is usable, and idle nodes are gone, after {time.monotonic() - stopped:.0f} s": rests
            }
            claims["the last file applies"] = operator.run("up", "--yes", "test.yaml", status=None).returncode == 0
            claims["it stays whole"] = rests and soak.await_rest()
            claims |= soak.job_claims() | soak.leak_claims() | soak.size_claims()
        except BaseException:
            claims["it has run to its end"] = False
            raise
        finally:
            print(f"{minutes:g} min: " + ", ".join(f"{count} {kind}" for kind, count in sorted(soak.done.items())))
            for claim, holds in claims.items():
                print(f"  {claim.strip()}: {'met' if holds else 'MISSED'}")
            if soak.update:
                soak.update.kill()
            if not all(claims.values()):
                print(f"the logs are in {soak.keep_logs()}")
    finally:
        operator.close()
    sys.exit(not all(claims.values()))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
