#!/usr/bin/env bash
# Installs what is missing of the Debian packages for each purpose named: a key of `packages`.
set -euo pipefail

boost=libboost-dev
[[ $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) != bookworm ]] || boost=libboost1.81-dev

declare -A packages=(
  [build]="g++ cmake ninja-build ccache $boost libssl-dev libyaml-dev libexpat1-dev nlohmann-json3-dev libfmt-dev
           libcli11-dev libseccomp-dev zlib1g-dev python3"
  [arm64]="g++-aarch64-linux-gnu"
  [clang]="clang-19 lld-19 libclang-rt-19-dev"
  [run]="slurmctld slurmd slurm-client munge openssh-server openssh-client iproute2 uidmap libpmix-dev"
  [fakecloud]="python3 python3-yaml systemd nftables curl sudo qemu-user"
  [test]="libgtest-dev libgmock-dev openmpi-bin libopenmpi-dev debootstrap python3-pytest python3-pytest-xdist
          strace time curl openssl procps sudo perl awscli zsh fish man-db chromium
          slurmdbd mariadb-server-core mariadb-client-core slapd ldap-utils sssd-ldap libnss-sss libpam-sss"
  [lint]="clang-format-19 clang-tidy-19 shellcheck mypy python3-typeshed git libgtest-dev libgmock-dev"
)
# Installing these would start a daemon on the host. neap runs its own, inside sandboxes.
declare -A units=([slurmctld]=slurmctld [slurmd]=slurmd [munge]=munge [openssh-server]=ssh
                  [slurmdbd]=slurmdbd [slapd]=slapd [sssd-ldap]=sssd)

if ! command -v dpkg-query >/dev/null; then
  for purpose; do echo "not Debian or Ubuntu; install the equivalents of: ${packages[$purpose]}" >&2; done
  exit 0
fi

missing=()
for purpose; do
  for package in ${packages[$purpose]}; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
done
((${#missing[@]} > 0)) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
masked=()
if [[ -d /run/systemd/system ]]; then
  for package in "${missing[@]}"; do
    [[ -z ${units[$package]:-} ]] || masked+=("${units[$package]}.service")
  done
fi

unmask() {
  "${as_root[@]}" systemctl unmask --runtime "${masked[@]}"
  "${as_root[@]}" systemctl disable "${masked[@]}"
  [[ ${masked[*]} != *ssh.service* ]] || "${as_root[@]}" systemctl disable --now ssh.socket || true
}
if ((${#masked[@]} > 0)); then
  "${as_root[@]}" systemctl mask --runtime "${masked[@]}"
  trap unmask EXIT
fi

echo "installing: ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
# The host gets no directory of its own, and its logins stay as they are: these profiles would join its PAM stack, and
# libnss-sss adds itself to nsswitch.conf.
[[ ${missing[*]} != *slapd* ]] || echo 'slapd slapd/no_configuration boolean true' | "${as_root[@]}" debconf-set-selections
options=()
if [[ ${missing[*]} == *libpam-sss* ]]; then
  for profile in sss pwquality; do options+=(-o "DPkg::Options::=--path-exclude=/usr/share/pam-configs/$profile"); done
fi
name_services=$(cat /etc/nsswitch.conf)
status=0
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${options[@]}" \
  "${missing[@]}" >&2 || status=$?
[[ ${missing[*]} != *libnss-sss* ]] || "${as_root[@]}" tee /etc/nsswitch.conf <<<"$name_services" >/dev/null
((status == 0))
