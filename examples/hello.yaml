# The smallest useful cluster: a head node, and up to eight nodes that exist only while jobs need them.
Neap:
  Provider: local
Image:
  Os: ubuntu2404
HeadNode:
  InstanceType: t3.medium
Scheduling:
  Scheduler: slurm
  SlurmSettings:
    ScaledownIdletime: 1
  SlurmQueues:
    - Name: batch
      ComputeResources:
        - Name: small
          InstanceType: c5.large
          MaxCount: 8
