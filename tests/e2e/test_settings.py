"""Each setting that a local cluster honours, as Slurm and the nodes show it."""

import re

from rig import cluster_file


def fields(text):
    return dict(re.findall(r"(\w+) *= ?(\S*)", text))


def test_settings_take_effect(operator):
    queue = {
        "JobExclusiveAllocation": True,
        "CustomSlurmSettings": {"MaxTime": "2:00:00"},
        "ComputeSettings": {"LocalStorage": {"EphemeralVolume": {"MountDir": "/local"}}},
        "ComputeResources": [
            {"Name": "cpu", "InstanceType": "c5.4xlarge", "MinCount": 1, "MaxCount": 3, "StaticNodePriority": 5},
            {"Name": "cores", "InstanceType": "c5.4xlarge", "DisableSimultaneousMultithreading": True},
            {"Name": "any", "Instances": [{"InstanceType": "m5.xlarge"}, {"InstanceType": "c5.xlarge"}]},
            {
                "Name": "own",
                "InstanceType": "c5.large",
                "SchedulableMemory": 1000,
                "CustomSlurmSettings": {"TmpDisk": 7},
            },
        ],
    }
    gpu = {"Name": "gpu", "ComputeResources": [{"Name": "t4", "InstanceType": "g4dn.12xlarge", "MaxCount": 1}]}
    own = [{"MaxJobCount": 777}, {"SchedulerParameters": "bf_continue"}, {"JobCompLoc": "/tmp/a b#c\\d"}]
    cluster = operator.up(
        cluster_file(
            queue,
            {"ScaledownIdletime": 7, "EnableMemoryBasedScheduling": True, "CustomSlurmSettings": own},
            queues=[gpu],
            Image={"Os": "alinux2023"},
            DevSettings={"Timeouts": {"ComputeNodeBootstrapTimeout": 444}},
            LoginNodes={"Pools": [{"Name": "front", "Count": 2, "InstanceType": "t3.small"}]},
            SharedStorage=[{"Name": "a/b", "StorageType": "FsxLustre", "MountDir": "/fsx/deep"}],
        )
    )

    def shows(what, **wanted):
        seen = fields(cluster.sh(f"scontrol show {what}"))
        assert {key: seen.get(key) for key in wanted} == wanted

    shows("config", SuspendTime="420", ResumeTimeout="444", SelectTypeParameters="CR_CPU_MEMORY", MaxJobCount="777")
    shows("config", SchedulerParameters="batch_sched_delay=0,bf_continue", ClusterName="test")
    assert "= /tmp/a b#c\\d" in cluster.sh("scontrol show config | grep JobCompLoc")
    shows("partition q", Default="YES", OverSubscribe="EXCLUSIVE", MaxTime="02:00:00", TotalNodes="33")
    shows("partition gpu", Default="NO", OverSubscribe="NO", MaxTime="UNLIMITED")
    shows("node q-st-cpu-1", CPUTot="16", RealMemory="31129", Weight="5", AvailableFeatures="static,c5.4xlarge,cpu")
    shows("node q-dy-cpu-2", Weight="1000", AvailableFeatures="dynamic,c5.4xlarge,cpu")
    shows("node q-dy-cores-1", CPUTot="8")
    shows("node q-dy-any-1", CPUTot="4", RealMemory="7782", AvailableFeatures="dynamic,any")
    shows("node q-dy-own-1", RealMemory="1000", TmpDisk="7")
    shows("node gpu-dy-t4-1", Gres="gpu:t4:4", AvailableFeatures="dynamic,g4dn.12xlarge,t4,gpu")

    assert cluster.job("echo $SLURM_JOB_GPUS", "-p gpu --gres=gpu:t4:3") == "0,1,2"
    assert cluster.job("touch /local/a; id -un | tee /fsx/deep/who") == "ec2-user"
    assert list(cluster.nodes("login")) == ["front-1", "front-2"]
    assert cluster.sh("cat /fsx/deep/who; srun hostname", node="front-2").split() == ["ec2-user", "q-st-cpu-1"]


def test_shared_storage_can_be_home(operator):
    file = cluster_file(SharedStorage=[{"Name": "home", "StorageType": "Efs", "MountDir": "/home"}])
    assert operator.up(file).job("echo mine > ~/file; ssh head hostname") == "head"
    operator.ask("down", "test")
    assert operator.up(file).sh("cat file") == "mine"
