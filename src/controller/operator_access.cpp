#include "controller/operator_access.h"

#include "base/accounts.h"
#include "base/text.h"

namespace neap::controller {
namespace {

constexpr Duration look_period = 20s;

std::vector<std::string> read_host_keys() {
  std::vector<std::string> keys;
  for (const auto* type : {"ed25519", "ecdsa", "rsa"}) {
    const std::string text = read_file(fmt::format("/etc/ssh/ssh_host_{}_key.pub", type)).value_or("");
    if (const auto words = words_of(text); words.size() >= 2) keys.push_back(fmt::format("{} {}", words[0], words[1]));
  }
  return keys;
}

// As the user, who owns all that these paths lead to.
Result<> admit(const std::string& user, std::string_view key) {
  constexpr auto script =
      R"(umask 077; mkdir -p .ssh; grep -qsxF -- "$1" .ssh/authorized_keys || printf '\n%s\n' "$1" >>.ssh/authorized_keys)";
  const Account account = NEAP_TRY(find_account(user));
  const std::string line(trim(split(key, '\n')[0]));
  NEAP_TRY(output_of({.argv = {"sh", "-c", script, "sh", line}, .user = account, .directory = account.home}, 30s));
  return {};
}

}  // namespace

Result<> OperatorAccess::refresh() {
  if (!next_look_.passed()) return {};
  next_look_ = Deadline(look_period);
  host_keys_ = read_host_keys();
  for (const auto& name : NEAP_TRY(store_.list(store_key::operator_keys))) {
    if (admitted_.contains(name)) continue;
    if (const auto key = NEAP_TRY(store_.get(name))) NEAP_TRY(admit(user_, key->content));
    admitted_.insert(name);
  }
  return {};
}

void OperatorAccess::describe(Status& status) const {
  status.operator_keys.assign(admitted_.begin(), admitted_.end());
  status.host_keys = host_keys_;
}

}  // namespace neap::controller
