#!/usr/bin/env bash
# bench.sh PREPARATION...: runs every benchmark, and fails if any does. The soak mostly waits, so the preparation and
# what is not timed run beside it. The timed ones then have the machine to themselves.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

untimed=(bench/packages.py bench/corpus_on_aws.py bench/corpus_clusters.py)
failed=0

run() {
  local began=$SECONDS status=0
  echo "== $1"
  scripts/run-offline.sh env PYTHONPATH=tests/e2e PYTHONUNBUFFERED=1 /usr/bin/python3 "$1" || status=$?
  echo "== $1 ended with status $status, after $((SECONDS - began)) s"
  return "$status"
}

run bench/soak.py >build/soak.log 2>&1 &
soak=$!
"$@" || failed=1
for benchmark in "${untimed[@]}"; do run "$benchmark" || failed=1; done
wait "$soak" || failed=1
cat build/soak.log

for benchmark in bench/*.py; do
  [[ " bench/soak.py ${untimed[*]} " == *" $benchmark "* ]] || run "$benchmark" || failed=1
done
exit "$failed"
