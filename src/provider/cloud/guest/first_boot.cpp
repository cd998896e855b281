#include "provider/cloud/guest/first_boot.h"

#include "base/text.h"
#include "protocol/layout.h"
#include "provider/cloud/guest/units.h"

namespace neap::provider {
namespace {

// The script must run under bash 4.2 and curl 7.44, and may use only coreutils besides.
constexpr std::string_view helpers = R"sh(
sha256() { sha256sum | cut -c1-64; }

bytes_of_hex() {
  local i
  for ((i = 0; i < ${#1}; i += 2)); do printf %b "\\x${1:i:2}"; done
}

request() { curl -q --silent --show-error --connect-timeout 5 --speed-limit 1024 --speed-time 30 "$@"; }

headers() { printf 'header = "%s"\n' "$@"; }

member() {
  local pattern="\"$1\"[[:space:]]*:[[:space:]]*\"([^\"]+)\""
  [[ $2 =~ $pattern ]] && printf %s "${BASH_REMATCH[1]//\\/}"
}
)sh";

// No authority has signed the controller's certificate. curl checks the pinned key even with --insecure.
constexpr std::string_view fetch_from_controller = R"sh(
fetch() {
  request --noproxy '*' --fail --insecure --pinnedpubkey "sha256//$(bytes_of_hex "$fingerprint" | base64)" \
    --output "$1" "$url"
}
)sh";

constexpr std::string_view install_and_start = R"sh(
attempt() {
  fetch "$program.new" || return
  [[ $(sha256 <"$program.new") == "$digest" ]] && return
  echo "what arrived does not have the SHA-256 $digest" >&2
  return 1
}

fetch_patiently() {
  local tries=0
  until evidence=$(attempt 2>&1); do
    ((SECONDS < patience)) || return
    ((tries++ % 30)) || echo "neap: waiting for $url: $evidence"
    if ((tries < 20)); then sleep 0.25; elif ((tries < 60)); then sleep 1; else sleep 5; fi
  done
}

failure_line() {
  local line=${1//@URL@/$url} plain
  plain=$(printf %s "$2" | tr '\n' ' ' | tr -cd 'A-Za-z0-9 .,:;()/_=-' | tail -c 400)
  echo "${line//@EVIDENCE@/$plain}"
}

give_up() {
  echo "neap: giving up: $2" >&2
  # The script's own output may not reach the console before the power goes.
  failure_line "$@" >/dev/console || failure_line "$@" >&2
  [[ $on_failure != power-off ]] || systemctl --no-block poweroff
  exit 1
}

install_agent() {
  chmod 755 "$program.new" && mv -f "$program.new" "$program" || return
  printf '%s\n' "$boot_data" >"$boot_data_file" || return
  printf %s "$unit" >"/etc/systemd/system/$unit_name" || return
  ! command -v restorecon >/dev/null || restorecon -R "${program%/*}"
  # This script runs inside the boot's own transaction, so waiting for a unit could deadlock.
  systemctl enable "$unit_name" && systemctl --no-block restart "$unit_name"
}

is_installed() {
  [[ -e /etc/systemd/system/multi-user.target.wants/$unit_name && $(cat "$boot_data_file") == "$boot_data" ]]
}

evidence=
# Some images run this at every boot, and by then an update may have brought a newer program.
! is_installed || exit 0
evidence=$(mkdir -p "${program%/*}" 2>&1 && hash curl 2>&1) || give_up "$cannot_install" "$evidence"
fetch_patiently || give_up "$cannot_fetch" "$evidence"
evidence=$(install_agent 2>&1) || give_up "$cannot_install" "$evidence"
)sh";

std::string console_line(std::string cause, std::string fix) {
  return std::string(console_failure_mark) +
         encode(Error{.code = "boot_failed", .cause = std::move(cause), .fix = std::move(fix)});
}

}  // namespace

std::string first_boot_script(const BootData& boot, ProgramSource source) {
  source.variables.insert(
      {{"url", source.url},
       {"patience", std::to_string(source.patience.count())},
       {"digest", boot.program},
       {"program", layout::program},
       {"boot_data", encode(boot)},
       {"boot_data_file", layout::boot_data},
       {"unit", agent_unit()},
       {"unit_name", unit_name("agent")},
       // A head stays up, so that the operator can look at it.
       {"on_failure", boot.role == Role::head ? "stay" : "power-off"},
       {"cannot_fetch", console_line("the node cannot fetch neap from @URL@: @EVIDENCE@", source.fix)},
       {"cannot_install", console_line("the node cannot install neap's agent: @EVIDENCE@",
                                       "use an image with systemd and curl, and with room on its root volume")}});
  std::string script = fmt::format("#!/bin/bash\nset -u\numask 022\nexport LC_ALL=C PATH={}\n\n", system_path);
  for (const auto& [name, value] : source.variables) script += fmt::format("{}={}\n", name, shell_quote(value));
  // A builder whose neap cannot run would cost money for ever.
  if (!boot.image.empty()) {
    script += fmt::format("setsid sh -c 'sleep {} && systemctl poweroff' </dev/null >/dev/null 2>&1 &\n",
                          std::chrono::ceil<std::chrono::seconds>(boot.image_timeout + source.patience).count());
  }
  return fmt::format("{}{}{}{}", script, helpers, source.fetch, install_and_start);
}

std::string node_boot_script(const BootData& boot, std::string_view barriers) {
  return first_boot_script(
      boot,
      {.url = fmt::format("https://{}:{}{}", boot.controller, layout::controller_port,
                          route::program_for(boot.architecture)),
       .fix = fmt::format("let the node reach the head on TCP port {}: check {} and routes, and that the head runs",
                          layout::controller_port, barriers),
       .patience = 10min,
       .variables = {{"fingerprint", boot.fingerprint}},
       .fetch = fetch_from_controller});
}

}  // namespace neap::provider
