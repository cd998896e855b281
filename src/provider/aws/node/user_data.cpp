#include "provider/aws/node/user_data.h"

#include "base/text.h"
#include "protocol/store_documents.h"
#include "provider/cloud/guest/first_boot.h"

namespace neap::provider::aws {
namespace {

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

[[ -z $proxy ]] || export http_proxy=$proxy https_proxy=$proxy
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

}  // namespace

std::string head_user_data(const BootData& boot, std::string_view bucket, std::string_view region,
                           std::string_view s3_endpoint) {
  const std::string object = store_key::program(boot.program);
  const std::string_view host = split(s3_endpoint.substr(s3_endpoint.find("://") + 3), '/')[0];
  return first_boot_script(
      boot, {.url = fmt::format("https://{}.{}/{}", bucket, host, object),
             .fix = "give the head's subnet a way to S3 (a gateway endpoint, a NAT gateway or a public address), "
                    "and let the head's role read the cluster's bucket",
             .patience = 15min,
             .variables = {{"bucket", std::string(bucket)},
                           {"object", object},
                           {"proxy", boot.proxy},
                           {"region", std::string(region)}},
             .fetch = fetch_from_store});
}

std::string node_user_data(const BootData& boot) { return node_boot_script(boot, "security groups, network ACLs"); }

}  // namespace neap::provider::aws
