# A Cluster Toolkit blueprint. Try it with: neap up examples/blueprint.yaml
blueprint_name: studio

Neap:
  Provider: local  # gcluster does not know this key; --provider local does the same

vars:
  deployment_name: studio
  project_id: my-project
  region: europe-west4
  zone: $(vars.region)-a
  most_nodes: 4  # --vars most_nodes=8 overrides it

deployment_groups:
- group: cluster
  modules:
  - id: network
    source: modules/network/vpc

  - id: data
    source: modules/file-system/filestore
    use: [network]
    settings:
      local_mount: /data

  - id: greeting
    source: modules/scripts/startup-script
    settings:
      runners:
      - type: shell
        destination: greet.sh
        content: |
          #!/bin/sh
          echo "\$(hostname) of $(vars.deployment_name)" >/etc/motd

  - id: small
    source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
    use: [network, greeting]
    settings:
      machine_type: n2-standard-4
      node_count_dynamic_max: $(vars.most_nodes)

  - id: work
    source: community/modules/compute/schedmd-slurm-gcp-v6-partition
    use: [small]
    settings:
      partition_name: work
      is_default: true

  - id: login
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-login
    use: [network]

  - id: controller
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-controller
    use: [network, work, data, login]
