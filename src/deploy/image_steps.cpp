#include "deploy/image_steps.h"

#include <algorithm>

namespace neap::deploy {
namespace {

// The builder sets NEAP_KERNEL to the kernel that the image will boot.
constexpr std::string_view package_prelude = R"sh(#!/bin/bash
set -euo pipefail
. /etc/os-release
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l

has() { command -v "$1" >/dev/null; }
refuse() { echo "$*" >&2; exit 1; }
download() { curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --output "$2" "$1"; }

if has apt-get; then
  tool=apt
  packages() { apt-get -y -o DPkg::Lock::Timeout=600 -o Dpkg::Options::=--force-confold "$@"; }
  refresh() { packages -o APT::Update::Error-Mode=any update; }
elif has dnf || has yum; then
  tool=$(has dnf && echo dnf || echo yum)
  packages() { "$tool" -y "$@"; }
  refresh() { packages makecache; }
else
  refuse "$PRETTY_NAME has none of apt-get, dnf and yum"
fi
)sh";

constexpr std::string_view update_packages = R"sh(
refresh
if [[ $tool != apt ]]; then
  if $keeps_kernel; then packages update --exclude='kernel*' --exclude='kmod-*'; else packages update; fi
  exit
fi
held=
if $keeps_kernel; then
  held=$(dpkg-query -W -f '${db:Status-Abbrev}${Package}\n' | sed -n 's/^ii //p' |
    grep -E '^(linux-(image|headers|modules|aws|gcp|generic|virtual)|lustre-client-modules)' || true)
fi
[[ -z $held ]] || apt-mark hold $held
packages --with-new-pkgs upgrade
[[ -z $held ]] || apt-mark unhold $held
)sh";

// The source is the tag's archive, with the SHA-256 that Spack's recipe has for it.
constexpr std::string_view install_slurm = R"sh(
tag=slurm-24-11-6-1
sum=282708483326f381eb001a14852a1a82e65e18f37b62b7a5f4936c0ed443b600

# The same ids in every image, or its nodes could not share a cluster with another's.
add_account() {
  getent passwd "$1" >/dev/null && return
  getent group "$1" >/dev/null || groupadd --system --gid "$2" "$1"
  useradd --system --uid "$2" --gid "$1" --no-create-home --shell /sbin/nologin "$1"
}
add_account slurm 401
add_account munge 402

refresh
if [[ $tool == apt ]]; then
  packages install --no-install-recommends munge nfs-common nfs-kernel-server openssh-server
  offered=$(LC_ALL=C apt-cache policy slurmctld | sed -n 's/^ *Candidate: \([0-9]\)/\1/p')
  if [[ -n $offered ]] && dpkg --compare-versions "$offered" ge 22.05; then
    packages install --no-install-recommends slurmctld slurmd slurm-client slurmdbd
    exit
  fi
  packages install build-essential python3 pkg-config libmunge-dev libdbus-1-dev libhwloc-dev libmariadb-dev libpam0g-dev
else
  # Red Hat and Rocky keep the headers in a repository that is off.
  extra=$("$tool" repolist all | awk '$1 ~ /^(crb|powertools|codeready-builder.*-rpms)$/ && $1 !~ /debug|source/ {
    print "--enablerepo=" $1 }')
  database=$([[ $tool == dnf ]] && echo mariadb-connector-c-devel || echo mariadb-devel)
  [[ $ID$VERSION_ID != amzn2 ]] || amazon-linux-extras install -y epel
  packages install $extra munge munge-devel nfs-utils openssh-server gcc make tar perl python3 dbus-devel \
    hwloc-devel pam-devel kernel-headers "$database"
fi

echo "$PRETTY_NAME offers no Slurm 22.05 or later, so $tag is built from its source"
work=$(mktemp -d /var/tmp/slurm.XXXXXX)
trap 'rm -rf "$work"' EXIT
cd "$work"
download "https://github.com/SchedMD/slurm/archive/$tag.tar.gz" source.tar.gz
sha256sum --check <<<"$sum  source.tar.gz"
tar --extract --strip-components=1 --file source.tar.gz
./configure --prefix=/opt/slurm --sysconfdir=/opt/slurm/etc --enable-pam
make -j"$(nproc)"
make install
make -C contribs/pam_slurm_adopt install
mkdir -p /opt/slurm/etc
)sh";

constexpr std::string_view install_lustre = R"sh(
repository=https://fsx-lustre-client-repo.s3.amazonaws.com
keys=https://fsx-lustre-client-repo-public-keys.s3.amazonaws.com
case $ID$VERSION_ID in
  amzn2) amazon-linux-extras install -y lustre ;;
  amzn*) packages install lustre-client ;;
  ubuntu*)
    list=/etc/apt/sources.list.d/neap-fsx-lustre.list
    download $keys/fsx-ubuntu-public-key.asc /usr/share/keyrings/fsx-lustre.asc
    trap 'rm -f $list' ERR
    echo "deb [signed-by=/usr/share/keyrings/fsx-lustre.asc] $repository/ubuntu $VERSION_CODENAME main" >$list
    refresh
    packages install "lustre-client-modules-$NEAP_KERNEL" lustre-client-utils
    ;;
  rhel* | rocky* | almalinux*)
    list=/etc/yum.repos.d/neap-fsx-lustre.repo
    trap 'rm -f $list' ERR
    printf '%s\n' '[neap-fsx-lustre]' 'name=FSx for Lustre client' "baseurl=$repository/el/$VERSION_ID/\$basearch" \
      gpgcheck=1 "gpgkey=$keys/fsx-rpm-public-key.asc" >$list
    packages install kmod-lustre-client lustre-client
    ;;
  *) refuse "AWS publishes no Lustre client for $PRETTY_NAME" ;;
esac
)sh";

constexpr std::string_view install_nvidia = R"sh(
case $ID$VERSION_ID in
  ubuntu* | debian* | amzn2023) system=$ID${VERSION_ID//./} ;;
  rhel* | rocky* | almalinux*) system=rhel${VERSION_ID%%.*} ;;
  *) refuse "NVIDIA publishes no packages for $PRETTY_NAME" ;;
esac
repository=https://developer.download.nvidia.com/compute/cuda/repos/$system/$(uname -m | sed s/aarch64/sbsa/)
if [[ $tool == apt ]]; then
  download "$repository/cuda-keyring_1.1-1_all.deb" /var/tmp/cuda-keyring.deb
  packages install /var/tmp/cuda-keyring.deb
  rm /var/tmp/cuda-keyring.deb
  refresh
  packages install "linux-headers-$NEAP_KERNEL" nvidia-open cuda-toolkit
else
  download "$repository/cuda-$system.repo" /etc/yum.repos.d/cuda.repo
  # DKMS is in EPEL.
  [[ $ID == amzn ]] || rpm -q epel-release ||
    packages install "https://dl.fedoraproject.org/pub/epel/epel-release-latest-${VERSION_ID%%.*}.noarch.rpm"
  packages install "kernel-devel-$NEAP_KERNEL"
  packages module enable nvidia-driver:open-dkms
  packages install nvidia-open cuda-toolkit
fi
dkms autoinstall -k "$NEAP_KERNEL"
)sh";

std::string with_prelude(std::string_view script) { return fmt::format("{}{}", package_prelude, script); }

}  // namespace

BuildSteps compose_steps(const ImageChores& chores, BuildSteps components) {
  BuildSteps all;
  if (chores.updates_packages) {
    all.add({.name = "UpdateOsPackages"},
            with_prelude(fmt::format("keeps_kernel={}{}", chores.keeps_kernel, update_packages)));
    all.steps.push_back({.name = "the reboot after UpdateOsPackages"});
  }
  if (chores.installs_slurm)
    all.add({.name = "the installation of Slurm", .provides = "slurm"}, with_prelude(install_slurm));
  if (chores.lustre != Wish::no) {
    all.add({.name = "Installation.LustreClient", .provides = "lustre", .may_fail = chores.lustre == Wish::if_possible},
            with_prelude(install_lustre));
  }
  if (chores.nvidia)
    all.add({.name = "Installation.NvidiaSoftware", .provides = "nvidia"}, with_prelude(install_nvidia));
  components.steps.push_back({.name = "the last reboot", .phase = BuildPhase::validate});
  for (const BuildPhase phase : {BuildPhase::build, BuildPhase::validate, BuildPhase::test}) {
    if (phase == BuildPhase::test && !chores.runs_tests) break;
    std::ranges::copy_if(components.steps, std::back_inserter(all.steps),
                         [&](const BuildStep& step) { return step.phase == phase; });
  }
  all.scripts.merge(components.scripts);
  return all;
}

}  // namespace neap::deploy
