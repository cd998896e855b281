#!/usr/bin/env bash
# Takes a smallest cluster through up, a two-node job and down, in the AWS account and region of your credentials.
# It runs three t3.medium instances for a few minutes. The subnet must reach EC2's and S3's endpoints.
set -euo pipefail

subnet=${1:?usage: aws-smoke.sh SUBNET-ID}
neap=${NEAP:-$(dirname "$0")/../build/neap}
name=smoke-$RANDOM$RANDOM
folder=$(mktemp -d)
trap '"$neap" down "$name" --provider aws --yes; rm -r "$folder"' EXIT

cat >"$folder/$name.yaml" <<END
Image: {Os: alinux2023}
HeadNode:
  InstanceType: t3.medium
  Networking: {SubnetId: $subnet}
Scheduling:
  Scheduler: slurm
  SlurmQueues:
    - Name: smoke
      Networking: {SubnetIds: [$subnet]}
      ComputeResources: [{Name: t3, InstanceType: t3.medium, MaxCount: 2}]
END

"$neap" up "$folder/$name.yaml" --yes
hosts=$(timeout 30m "$neap" exec "$name" -- srun --nodes=2 hostname | sort | xargs)
if [[ $hosts != "smoke-dy-t3-1 smoke-dy-t3-2" ]]; then
  echo "the job printed: $hosts" >&2
  "$neap" status "$name"
  exit 1
fi
"$neap" down "$name" --yes
trap 'rm -r "$folder"' EXIT
echo "the smoke test passed"
