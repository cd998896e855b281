#!/usr/bin/env bash
# install.sh PROGRAM ROOT [NAME...]: installs neap below ROOT with its manual, examples and completions, and links
# each NAME to it.
set -euo pipefail

program=$1
root=$2
shift 2

for name; do
  [[ $name =~ ^(pcluster|gcluster|ghpc)$ ]] || { echo "LINKS takes pcluster, gcluster and ghpc, not $name" >&2 && exit 2; }
done

put() {
  local path=$root/$1
  shift
  "$program" "$@" | install -D -m 644 /dev/stdin "$path"
}

put_completions() {
  put "share/bash-completion/completions/$1" completion bash "$1"
  put "share/zsh/site-functions/_$1" completion zsh "$1"
  put "share/fish/vendor_completions.d/$1.fish" completion fish "$1"
}

install -D -m 755 "$program" "$root/bin/neap"
put share/man/man1/neap.1 man
put_completions neap
checkout=$(dirname "$0")/..
manual=$root/share/doc/neap
mkdir -p "$manual" "$root/share/neap/scripts"
cp -R "$checkout"/{README.md,LICENSE,docs} "$manual"
cp -R "$checkout/examples" "$root/share/neap"
cp "$checkout"/scripts/{demo,smoke}.sh "$root/share/neap/scripts"
# The manual's links are those of the checkout.
for page in tests/fakecloud/{,gcp/}README.md; do install -D -m 644 "$checkout/$page" "$manual/$page"; done
ln -sfn ../../neap/examples ../../neap/scripts -t "$manual"

for name; do
  link=$root/bin/$name
  if [[ -e $link || -L $link ]] && [[ $(readlink "$link") != neap ]]; then
    echo "$link is not neap's, so it stays as it is; use neap $name, or move it away and install again" >&2
    continue
  fi
  ln -sfn neap "$link"
  put_completions "$name"
  [[ -e $root/share/man/man1/$name.1 ]] || ln -s neap.1 "$root/share/man/man1/$name.1"
  while read -r other; do
    [[ $other -ef $link ]] || echo "there is also $other; the order of PATH decides which one runs" >&2
  done < <(type -ap "$name")
done
(($# > 0)) || echo "to have neap answer to other tools' names too: make install LINKS='pcluster gcluster ghpc'" >&2
