#!/bin/bash
# Runs as root on each node of the cpu queue, before it takes jobs.
set -euo pipefail
echo "$1, from $(hostname)" >/etc/motd
