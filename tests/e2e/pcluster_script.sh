#!/usr/bin/env bash
# pcluster_script.sh FIRST SECOND: a cluster's life, as a site would script it for ParallelCluster. It knows nothing of
# neap, and leaves each answer in answers/.
set -euo pipefail
name=lab
export AWS_DEFAULT_REGION=eu-west-1
mkdir -p answers

# Until the verb's --query gives the value.
await() {
  local seen
  until seen=$(pcluster "$1" -n $name --query "$2") && echo "$seen" >>"answers/$1.seen" && [[ $seen == "\"$3\"" ]]; do
    if [[ $seen != *_IN_PROGRESS\" && $seen != *_REQUESTED\" && $seen != *ING\" ]]; then
      pcluster get-cluster-stack-events -n $name
      exit 1
    fi
    sleep "${PAUSE:-0.2}"
  done
}

pcluster create-cluster --cluster-name $name --cluster-configuration "$1" >answers/create
pcluster list-clusters >answers/list
await describe-cluster clusterStatus CREATE_COMPLETE
pcluster describe-cluster -n $name >answers/describe
pcluster describe-cluster-instances -n $name >answers/instances
pcluster ssh -n $name -o ConnectTimeout=60 sinfo --noheader -o %D >answers/nodes-before

pcluster update-compute-fleet -n $name --status STOP_REQUESTED >answers/stop
await describe-compute-fleet status STOPPED
pcluster describe-cluster-instances -n $name --node-type ComputeNode >answers/stopped-instances
pcluster update-cluster -n $name -c "$2" >answers/update
await describe-cluster clusterStatus UPDATE_COMPLETE
pcluster update-compute-fleet -n $name --status START_REQUESTED >answers/start
await describe-compute-fleet status RUNNING
pcluster describe-compute-fleet -n $name >answers/fleet
pcluster ssh -n $name -- sinfo -h -o %D >answers/nodes-after

pcluster list-cluster-log-streams -n $name >answers/streams
pcluster get-cluster-stack-events -n $name >answers/events
pcluster export-cluster-logs -n $name --output-file logs.tar.gz >answers/export

pcluster delete-cluster -n $name >answers/delete
while pcluster describe-cluster -n $name --query clusterStatus >answers/gone; do
  grep -q DELETE_IN_PROGRESS answers/gone
  sleep "${PAUSE:-0.2}"
done
