#!/usr/bin/env bash
# Brings examples/hello.yaml up, runs a job on two nodes that do not exist yet, and takes the cluster down.
set -euo pipefail

# An installed copy is in share/neap/scripts, beside the neap that it came with.
neap=${1:-$(command -v "$(dirname "$(realpath "$0")")/../../../bin/neap" || echo neap)}
command -v "$neap" >/dev/null || { echo "there is no program $neap; give neap's path as the argument" >&2 && exit 2; }
# A home of its own, so that a cluster of yours that is named hello is safe.
NEAP_HOME=$(mktemp -d)
export NEAP_HOME
trap '"$neap" down hello --yes >/dev/null 2>&1 && rm -rf "$NEAP_HOME"' EXIT

show() {
  printf '\n$ neap %s\n' "$*"
  "$neap" "$@"
}

show up "$(dirname "$0")/../examples/hello.yaml" --yes
show exec hello -- sinfo
# shellcheck disable=SC2016 # it is for the job's shell
show exec hello -- sbatch --wait --nodes=2 --output=hello.out --wrap 'srun sh -c "echo hello from \$(hostname)"'
show exec hello -- cat hello.out
show status hello
show down hello --yes
