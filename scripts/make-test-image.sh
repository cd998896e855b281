#!/usr/bin/env bash
# Makes a Debian root with Slurm for the tests to boot: by default Debian 13, which has Slurm 24.11. Needs root.
set -euo pipefail

target=${1:?usage: make-test-image.sh DIRECTORY [SUITE]}
suite=${2:-trixie}
packages=(slurmctld slurmd slurm-client munge openssh-server openssh-client curl ca-certificates procps sudo systemd dbus
  nftables slurmdbd mariadb-server-core mariadb-client-core)

is_complete() { dpkg-query --admindir="$target/var/lib/dpkg" --status "${packages[@]}" >/dev/null 2>&1; }
[[ -d $target ]] && is_complete && exit 0

# The machine's own Debian mirror.
# shellcheck disable=SC2016 # $(REPO_URI) is apt's syntax
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
if [[ -z $mirror ]]; then
  apt-get update -qq
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
fi
proxy=
eval "$(apt-config shell proxy Acquire::http::Proxy)"
[[ -z $proxy ]] || export http_proxy=$proxy

# An image from before a package joined the list.
if [[ -d $target ]]; then
  echo "completing the image in $target" >&2
  chroot "$target" apt-get update -qq
  DEBIAN_FRONTEND=noninteractive chroot "$target" apt-get install -qq --no-install-recommends --no-upgrade \
    "${packages[@]}" >/dev/null
  chroot "$target" apt-get clean
  exit 0
fi

echo "making an image of Debian $suite in $target" >&2
mkdir -p "$(dirname "$target")"
rm -rf --one-file-system "$target.partial"
# In a mount namespace of its own, an interrupted debootstrap leaves nothing mounted.
unshare --mount debootstrap --variant=minbase \
  --include="$(IFS=,; echo "${packages[*]}")" \
  "$suite" "$target.partial" "$mirror" >"$target.log" 2>&1 || { tail "$target.log" >&2; exit 1; }
rm -f "$target.log" "$target.partial"/var/cache/apt/archives/*.deb
mv "$target.partial" "$target"
