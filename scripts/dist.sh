#!/usr/bin/env bash
# dist.sh X86_64-PROGRAM ARM64-PROGRAM FOLDER: a tarball and a .deb for each architecture. Each holds both programs,
# since a cluster's nodes need not have their operator's architecture.
set -euo pipefail

declare -A programs=([x86_64]=$1 [arm64]=$2) debian=([x86_64]=amd64 [arm64]=arm64) other=([x86_64]=arm64 [arm64]=x86_64)
out=$3
checkout=$(dirname "$0")/..
# What the static programs hold. Their licences ask for their notices to go with them.
linked=(libc6 libstdc++6 libssl-dev libyaml-dev libexpat1-dev libseccomp-dev zlib1g-dev libfmt-dev libcli11-dev
  nlohmann-json3-dev "$(dpkg-query --search /usr/include/boost/version.hpp | cut -d: -f1)")

if [[ $(uname -m) != x86_64 ]]; then
  echo "packages are made on x86-64, which can cross-build the other program; here, use make install" >&2
  exit 1
fi
version=$("${programs[x86_64]}" --version | grep -oE '[0-9]+(\.[0-9]+)+')
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$checkout" log -1 --format=%ct 2>/dev/null || date +%s)}
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out"

lay_out() {
  local architecture=$1 root=$2 notices=$2/share/doc/neap/linked package
  "$checkout/scripts/install.sh" "${programs[x86_64]}" "$root" 2>"$work/hints" || { cat "$work/hints" >&2 && exit 1; }
  install -m 755 "${programs[$architecture]}" "$root/bin/neap"
  install -D -m 755 "${programs[${other[$architecture]}]}" "$root/libexec/neap/neap-${other[$architecture]}"
  for package in "${linked[@]}"; do install -D -m 644 "/usr/share/doc/$package/copyright" "$notices/$package"; done
}

control() {
  cat <<END
Package: neap
Version: $version
Architecture: ${debian[$1]}
Maintainer: The neap project
Installed-Size: $(du -sk --apparent-size "$2" | cut -f1)
Section: admin
Priority: optional
Recommends: openssh-client
Suggests: slurmctld, slurmd, slurm-client, munge, openssh-server, iproute2, uidmap, libpmix-dev
Description: elastic Slurm clusters on AWS, Google Cloud or this machine
 It reads AWS ParallelCluster's and the Cluster Toolkit's files. Only a cluster
 on this machine needs the suggested packages.
END
}

made=()
for architecture in x86_64 arm64; do
  name=neap-$version-linux-$architecture
  package=$work/$architecture
  lay_out "$architecture" "$package/usr"
  made+=("$name.tar.gz" "neap_${version}_${debian[$architecture]}.deb")
  tar -C "$package" --transform "s/^usr/$name/S" --sort=name --owner=0 --group=0 --numeric-owner \
    --mtime="@$SOURCE_DATE_EPOCH" -c usr | gzip -n "-${COMPRESSION:-9}" >"$out/${made[-2]}"
  gzip -9n "$package/usr/share/man/man1/neap.1"
  mv "$package/usr/share/zsh/site-functions" "$package/usr/share/zsh/vendor-completions"
  cp "$package/usr/share/doc/neap/LICENSE" "$package/usr/share/doc/neap/copyright"
  control "$architecture" "$package/usr" | install -D -m 644 /dev/stdin "$package/DEBIAN/control"
  dpkg-deb --root-owner-group -Zgzip "-z${COMPRESSION:-9}" --build "$package" "$out/${made[-1]}" >/dev/null
done
(cd "$out" && sha256sum "${made[@]}" >SHA256SUMS)
printf '%s\n' "${made[@]/#/$out/}"
