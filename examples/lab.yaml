# A group's cluster: a login node, CPU and GPU queues, shared storage and a setup script.
Neap:
  Provider: local
Image:
  Os: alinux2023
HeadNode:
  InstanceType: m6i.large
LoginNodes:
  Pools:
    - Name: login
      Count: 1
      InstanceType: m6i.large
Scheduling:
  Scheduler: slurm
  SlurmSettings:
    ScaledownIdletime: 5
    EnableMemoryBasedScheduling: true
    CustomSlurmSettings:
      - DefMemPerCPU: 1000
  SlurmQueues:
    - Name: cpu
      CustomSlurmSettings:
        MaxTime: "12:00:00"
      CustomActions:
        OnNodeConfigured:
          Script: scripts/greeting.sh
          Args: [Welcome to the lab]
      ComputeResources:
        - Name: c6i
          InstanceType: c6i.4xlarge
          MinCount: 1
          MaxCount: 16
    - Name: gpu
      JobExclusiveAllocation: true
      ComputeResources:
        - Name: a10g
          InstanceType: g5.12xlarge
          MaxCount: 2
SharedStorage:
  - Name: projects
    StorageType: Efs
    MountDir: /projects
