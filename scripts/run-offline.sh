#!/usr/bin/env bash
# Runs a command in a network namespace that has only loopback, so that no test can reach anything outside.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

inside='ip link set lo up && exec "$@"'
((EUID != 0)) || exec unshare --net sh -c "$inside" sh "$@"
# A user namespace would take the user's subordinate ids from the tests, so root makes the namespace and steps down.
exec sudo unshare --net sh -c "$inside" sh setpriv --reuid "$EUID" --regid "$(id -g)" --init-groups \
  env HOME="$HOME" PATH="$PATH" CI="${CI:-}" "$@"
