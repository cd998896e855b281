#!/usr/bin/env bash
# Installs the tools that Debian 12 lacks into DIRECTORY, from conda-forge. Without micromamba it installs nothing,
# and what needs them says that it skipped; in CI that is an error.
set -euo pipefail

target=${1:?usage: conda-tools.sh DIRECTORY}
wanted=(ruff moto boto3 pytest pytest-xdist google-api-python-client google-cloud-sdk)

[[ $(cat "$target/installed" 2>/dev/null) != "${wanted[*]}" ]] || exit 0
if ! command -v micromamba >/dev/null; then
  echo "micromamba is missing, so these are too: ${wanted[*]}" >&2
  [[ -z ${CI:-} ]]
  exit
fi
micromamba create --quiet --yes --prefix "$target" --override-channels --channel conda-forge "${wanted[@]}" >&2
echo "${wanted[*]}" >"$target/installed"
