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

}  // namespace

Result<> OperatorAccess::refresh() {
  if (!next_look_.passed()) return {};
  next_look_ = Deadline(look_period);
  host_keys_ = read_host_keys();
  for (const auto& name : NEAP_TRY(store_.list(store_key::operator_keys))) {
    if (admitted_.contains(name)) continue;
    if (const auto key = NEAP_TRY(store_.get(name)))
      NEAP_TRY(admit_keys(NEAP_TRY(find_account(user_)), trim(split(key->content, '\n')[0])));
    admitted_.insert(name);
  }
  return {};
}

void OperatorAccess::describe(Status& status) const {
  status.operator_keys.assign(admitted_.begin(), admitted_.end());
  status.host_keys = host_keys_;
}

}  // namespace neap::controller
