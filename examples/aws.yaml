# A cluster on AWS, with a Spot queue. Put in your own region and subnet; ParallelCluster takes the same file.
Region: eu-west-1
Image:
  Os: alinux2023
HeadNode:
  InstanceType: t3.medium
  Networking:
    SubnetId: subnet-0123456789abcdef0
Scheduling:
  Scheduler: slurm
  SlurmQueues:
    - Name: batch
      CapacityType: SPOT
      AllocationStrategy: price-capacity-optimized
      Networking:
        SubnetIds: [subnet-0123456789abcdef0]
      ComputeResources:
        - Name: c
          MaxCount: 16
          Instances:
            - InstanceType: c5.xlarge
            - InstanceType: m5.xlarge
Tags:
  - Key: project
    Value: example
