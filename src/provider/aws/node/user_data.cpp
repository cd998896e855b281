#include "provider/aws/node/user_data.h"

#include "base/text.h"
#include "protocol/layout.h"
#include "protocol/store_documents.h"
#include "provider/aws/node/units.h"

namespace neap::provider::aws {
namespace {

// The script must run under bash 4.2 and curl 7.44, and may use only coreutils besides.
constexpr std::string_view helpers = R"sh(
sha256() { sha256sum | cut -c1-64; }

bytes_of_hex() {
  local i
  for ((i = 0; i < ${#1}; i += 2)); do printf %b "\\x${1:i:2}"; done
}

request() { curl -q --silent --show-error --connect-timeout 5 --speed-limit 1024 --speed-time 30 "$@"; }
)sh";

// Secrets reach other programs only through pipes, as anyone may read a command line. That rules out openssl's HMAC.
constexpr std::string_view fetch_from_store = R"sh(
padded_key() {
  local i byte
  for ((i = 0; i < 128; i += 2)); do
    byte=${1:i:2}
    printf -v byte '\\x%02x' $((16#${byte:-0} ^ $2))
    printf %b "$byte"
  done
}

hmac() {
  local inner
  inner=$({ padded_key "$1" 0x36; printf %s "$2"; } | sha256)
  { padded_key "$1" 0x5c; bytes_of_hex "$inner"; } | sha256
}

signature() {
  local key=AWS4$1 part
  if ((${#key} > 64)); then
    key=$(printf %s "$key" | sha256)
  else
    key=$(printf %s "$key" | od -An -v -tx1 | tr -d ' \n')
  fi
  shift
  for part; do key=$(hmac "$key" "$part"); done
  printf %s "$key"
}

headers() { printf 'header = "%s"\n' "$@"; }

metadata() {
  local service=${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254} header=$1 path=$2
  shift 2
  headers "$header" | request --config - --noproxy '*' --fail --max-time 10 "$@" "${service%/}/latest/$path"
}

role_credentials() {
  local header role roles=meta-data/iam/security-credentials/
  header="X-aws-ec2-metadata-token: $(metadata 'X-aws-ec2-metadata-token-ttl-seconds: 60' api/token -X PUT)" &&
    role=$(metadata "$header" "$roles") &&
    metadata "$header" "$roles$role"
}

member() {
  local pattern="\"$1\"[[:space:]]*:[[:space:]]*\"([^\"]+)\""
  [[ $2 =~ $pattern ]] && printf %s "${BASH_REMATCH[1]//\\/}"
}

override=${AWS_ENDPOINT_URL_S3:-${AWS_ENDPOINT_URL:-}}
[[ -z $override ]] || url=${override%/}/$bucket/$object

fetch() {
  local credentials id secret token
  if ! { credentials=$(role_credentials) && id=$(member AccessKeyId "$credentials") &&
    secret=$(member SecretAccessKey "$credentials") && token=$(member Token "$credentials"); }; then
    echo "the metadata service gave no credentials for the instance's role" >&2
    return 1
  fi
  local place=${url#*://} names='host;x-amz-content-sha256;x-amz-date;x-amz-security-token'
  local host=${place%%/*} time empty canonical scope signed status
  time=$(date -u +%Y%m%dT%H%M%SZ)
  empty=$(sha256 </dev/null)
  canonical=$(printf 'GET\n/%s\n\nhost:%s\nx-amz-content-sha256:%s\nx-amz-date:%s\nx-amz-security-token:%s\n\n%s\n%s' \
    "${place#*/}" "$host" "$empty" "$time" "$token" "$names" "$empty" | sha256)
  scope=${time:0:8}/$region/s3/aws4_request
  signed=$(signature "$secret" "${time:0:8}" "$region" s3 aws4_request \
    "$(printf 'AWS4-HMAC-SHA256\n%s\n%s\n%s' "$time" "$scope" "$canonical")")
  status=$(headers "Host: $host" "x-amz-content-sha256: $empty" "x-amz-date: $time" "x-amz-security-token: $token" \
    "Authorization: AWS4-HMAC-SHA256 Credential=$id/$scope, SignedHeaders=$names, Signature=$signed" |
    request --config - --output "$1" --write-out '%{http_code}' "$url") || return
  [[ $status == 200 ]] && return
  echo "S3 answered with status $status $(grep -aos '<Code>[A-Za-z]*' "$1" | cut -c7-)" >&2
  return 1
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
  # cloud-init's own output may not reach the console before the power goes.
  failure_line "$@" >/dev/console || failure_line "$@" >&2
  [[ $on_failure != power-off ]] || systemctl --no-block poweroff
  exit 1
}

install_agent() {
  chmod 755 "$program.new" && mv -f "$program.new" "$program" || return
  printf '%s\n' "$boot_data" >"$boot_data_file" || return
  printf %s "$unit" >"/etc/systemd/system/$unit_name" || return
  ! command -v restorecon >/dev/null || restorecon -R "${program%/*}"
  # cloud-init runs this script inside the boot's own transaction, so waiting for a unit could deadlock.
  systemctl enable "$unit_name" && systemctl --no-block restart "$unit_name"
}

evidence=$(mkdir -p "${program%/*}" 2>&1 && hash curl 2>&1) || give_up "$cannot_install" "$evidence"
fetch_patiently || give_up "$cannot_fetch" "$evidence"
evidence=$(install_agent 2>&1) || give_up "$cannot_install" "$evidence"
)sh";

struct Source {
  std::string url;
  std::string fix;
  std::chrono::seconds patience;
  Environment variables;
  std::string_view fetch;  // defines `fetch FILE`
};

std::string console_line(std::string cause, std::string fix) {
  return std::string(console_failure_mark) +
         encode(Error{.code = "boot_failed", .cause = std::move(cause), .fix = std::move(fix)});
}

std::string render(const BootData& boot, Source source) {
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
  return fmt::format("{}{}{}{}", script, helpers, source.fetch, install_and_start);
}

}  // namespace

std::string head_user_data(const BootData& boot, std::string_view bucket, std::string_view region,
                           std::string_view s3_endpoint) {
  const std::string object = store_key::program(boot.program);
  const std::string_view host = split(s3_endpoint.substr(s3_endpoint.find("://") + 3), '/')[0];
  return render(boot,
                {.url = fmt::format("https://{}.{}/{}", bucket, host, object),
                 .fix = "give the head's subnet a way to S3 (a gateway endpoint, a NAT gateway or a public address), "
                        "and let the head's role read the cluster's bucket",
                 .patience = 15min,
                 .variables = {{"bucket", std::string(bucket)}, {"object", object}, {"region", std::string(region)}},
                 .fetch = fetch_from_store});
}

std::string node_user_data(const BootData& boot) {
  return render(boot, {.url = fmt::format("https://{}:{}{}", boot.controller, layout::controller_port, route::program),
                       .fix = fmt::format("let the node reach the head on TCP port {}: check security groups, network "
                                          "ACLs and routes, and that the head runs",
                                          layout::controller_port),
                       .patience = 10min,
                       .variables = {{"fingerprint", boot.fingerprint}},
                       .fetch = fetch_from_controller});
}

}  // namespace neap::provider::aws
