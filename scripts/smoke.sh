#!/usr/bin/env bash
# Takes a smallest cluster through up, a two-node job and down, with your own credentials. It runs three small instances
# for a few minutes. On AWS it uses your usual region, and the subnet must reach EC2's and S3's endpoints.
set -euo pipefail

name=smoke$RANDOM

aws_file() {
  cat <<END
Image: {Os: alinux2023}
HeadNode:
  InstanceType: t3.medium
  Networking: {SubnetId: $1}
Scheduling:
  Scheduler: slurm
  SlurmQueues:
    - Name: smoke
      Networking: {SubnetIds: [$1]}
      ComputeResources: [{Name: t3, InstanceType: t3.medium, MaxCount: 2}]
END
}

google_file() {
  cat <<END
blueprint_name: smoke
vars: {project_id: $1, deployment_name: $name, region: ${2%-*}, zone: $2}
deployment_groups:
- group: cluster
  modules:
  - {id: network, source: modules/network/vpc}
  - id: small
    source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
    use: [network]
    settings: {machine_type: n2-standard-2, node_count_dynamic_max: 2, enable_placement: false}
  - id: smoke
    source: community/modules/compute/schedmd-slurm-gcp-v6-partition
    use: [small]
    settings: {partition_name: smoke, is_default: true}
  - id: controller
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-controller
    use: [network, smoke]
    settings: {machine_type: n2-standard-2}
END
}

case ${1:-}:$# in
aws:2)
  content=$(aws_file "$2") place=(--provider aws) expected="smoke-dy-t3-1 smoke-dy-t3-2"
  ;;
gcp:[23])
  content=$(google_file "$2" "${3:-us-central1-a}") place=(--project "$2") expected="$name-small-0 $name-small-1"
  ;;
*)
  echo "usage: smoke.sh aws SUBNET-ID, or smoke.sh gcp PROJECT [ZONE]" >&2
  exit 2
  ;;
esac

built=$(dirname "$0")/../build/neap
neap=${NEAP:-$([[ -x $built ]] && echo "$built" || echo neap)}
folder=$(mktemp -d)
trap '"$neap" down "$name" "${place[@]}" --yes; rm -r "$folder"' EXIT
echo "$content" >"$folder/$name.yaml"

"$neap" up "$folder/$name.yaml" --yes
hosts=$(timeout 30m "$neap" exec "$name" -- srun --nodes=2 hostname | sort | xargs)
if [[ $hosts != "$expected" ]]; then
  echo "the job printed: $hosts" >&2
  "$neap" status "$name"
  exit 1
fi
"$neap" down "$name" --yes
trap 'rm -r "$folder"' EXIT
echo "the smoke test passed"
