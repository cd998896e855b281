#!/usr/bin/env bash
# Unpacks Debian's arm64 builds of the libraries that neap links into the folder given, unless they are there.
# Installing them would need a second architecture in dpkg, and the host's own libraries at the very same versions.
set -euo pipefail

root=$1
packages=(libssl-dev libyaml-dev libexpat1-dev libseccomp-dev zlib1g-dev)
[[ $(cat "$root/packages" 2>/dev/null) != "${packages[*]}" ]] || exit 0

if ! command -v apt-get >/dev/null; then
  echo "not Debian or Ubuntu; put the arm64 builds of ${packages[*]} below $root/usr" >&2
  exit 0
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
mkdir -p "$work/lists/partial" "$root"
: >"$work/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
  -o "Dir::State::Lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work")

echo "unpacking for arm64: ${packages[*]}" >&2
"${apt[@]}" update
(cd "$work" && "${apt[@]}" download "${packages[@]}")
for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$root"; done
echo "${packages[*]}" >"$root/packages"
