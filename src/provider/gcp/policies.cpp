#include "provider/gcp/policies.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "provider/cloud/calls.h"

namespace neap::provider::gcp {
namespace {

// The only one in which conditions survive a read and a write.
constexpr int version = 3;

Value with_list(const Value& policy, Value::List bindings) {
  std::erase_if(bindings, [](const Value& binding) { return binding["members"].items().empty(); });
  return policy.with(Value::Members{{"bindings", std::move(bindings)}});
}

std::set<std::string> grants_in(const Value& policy) {
  std::set<std::string> grants;
  for (const Value& binding : policy["bindings"].items()) {
    for (const Value& member : binding["members"].items())
      grants.insert(Value(Value::List{binding["role"], member, binding["condition"]}).dump());
  }
  return grants;
}

Result<Value> write_policy(Api& api, Service service, const std::string& link, const Value& policy) {
  const Value body = policy.with(object({{"version", version}}));
  if (service == Service::storage)
    return api.call({.method = "PUT", .path = link + "/iam", .service = service, .body = body});
  return api.call(
      {.method = "POST", .path = link + ":setIamPolicy", .service = service, .body = object({{"policy", body}})});
}

}  // namespace

Value with_bindings(const Value& policy, const Value& wanted) {
  Value::List bindings = policy["bindings"].items();
  std::erase_if(bindings, [&](const Value& binding) {
    return std::ranges::any_of(wanted.items(), [&](const Value& each) { return each["role"] == binding["role"]; });
  });
  bindings.insert(bindings.end(), wanted.items().begin(), wanted.items().end());
  return with_list(policy, std::move(bindings));
}

Value with_roles(const Value& policy, const std::string& member, const Value::List& roles) {
  Value::List bindings = policy["bindings"].items();
  for (Value& binding : bindings) {
    std::vector<std::string> members = binding["members"].texts();
    if (binding["condition"]["title"].text() == own_condition) std::erase(members, member);
    binding = binding.with(Value::Members{{"members", members}});
  }
  for (const Value& role : roles) {
    const auto is_same = [&](const Value& each) {
      return each["role"] == role["role"] && each["condition"] == role["condition"];
    };
    auto binding = std::ranges::find_if(bindings, is_same);
    if (binding == bindings.end()) binding = bindings.insert(binding, role);
    std::vector<std::string> members = (*binding)["members"].texts();
    if (std::ranges::count(members, member) == 0) members.push_back(member);
    *binding = binding->with(object({{"members", members}}));
  }
  return with_list(policy, std::move(bindings));
}

Value without_members(const Value& policy, const std::function<bool(const std::string&)>& is_unwanted) {
  Value::List bindings;
  for (const Value& binding : policy["bindings"].items()) {
    std::vector<std::string> members = binding["members"].texts();
    std::erase_if(members, is_unwanted);
    bindings.push_back(binding.with(Value::Members{{"members", members}}));
  }
  return with_list(policy, std::move(bindings));
}

bool is_deleted_account(const std::string& member, std::string_view email_prefix) {
  return member.starts_with(fmt::format("deleted:serviceAccount:{}", email_prefix));
}

bool names_deleted_account(const Value& policy, std::string_view email_prefix) {
  const auto is_deleted = [&](const std::string& member) { return is_deleted_account(member, email_prefix); };
  return std::ranges::any_of(policy["bindings"].items(), [&](const Value& binding) {
    return std::ranges::any_of(binding["members"].texts(), is_deleted);
  });
}

Result<Value> read_policy(Api& api, Service service, const std::string& link) {
  const std::string number = std::to_string(version);
  if (service == Service::storage)
    return api.call({.path = link + "/iam", .service = service, .query = {{"optionsRequestedPolicyVersion", number}}});
  Call call{.method = "POST", .path = link + ":getIamPolicy", .service = service};
  if (service == Service::secret_manager) call.method = "GET";
  if (service == Service::iam || service == Service::secret_manager) {
    call.query["options.requestedPolicyVersion"] = number;
  } else {
    call.body = object({{"options", object({{"requestedPolicyVersion", version}})}});
  }
  return api.call(call);
}

Result<> edit_policy(Api& api, Service service, const std::string& link,
                     const std::function<Value(const Value&)>& edit) {
  // All of a cluster's accounts are in the project's policy, and would only make each other start over.
  static std::mutex project;
  const auto attempt = [&]() -> Result<> {
    const auto lock = service == Service::resource_manager ? std::unique_lock(project) : std::unique_lock<std::mutex>();
    const Value policy = NEAP_TRY(read_policy(api, service, link));
    if (const Value edited = edit(policy); grants_in(edited) != grants_in(policy))
      NEAP_TRY(write_policy(api, service, link, edited));
    return {};
  };
  // A new account takes up to a minute to be known everywhere.
  return persist(attempt, [](const Error& error) {
    return error.code == "stale" || (error.cause.contains("ccount") && error.cause.contains("does not exist"));
  });
}

}  // namespace neap::provider::gcp
