#include "cli/secrets.h"

#include <set>

#include "slurm/accounting.h"
#include "spec/secrets.h"

namespace neap::cli {
namespace {

constexpr std::size_t largest_secret = 65536;

// A map names one secret and its file, or a folder with a file for each secret, named as the secret's last part is.
Path file_for(const std::string& secret, const ScriptMap& map) {
  std::error_code unknown;
  if (!is_directory(Path(map.directory), unknown)) return map.directory;
  return Path(map.directory) / secret.substr(secret.find_last_of(":/") + 1);
}

const ScriptMap* map_of_secret(std::string_view secret, std::span<const ScriptMap> maps) {
  const ScriptMap* best = nullptr;
  for (const auto& map : maps) {
    const std::string& prefix = map.prefix;
    const bool fits =
        secret == prefix || (secret.starts_with(prefix) && std::string_view(":/").contains(prefix.back()));
    if (fits && (best == nullptr || prefix.size() > best->prefix.size())) best = &map;
  }
  return best;
}

// The user's limits would refuse every job, as the new database knows no account.
void keep_accounts_on_the_head(Scheduling& scheduling) {
  scheduling = slurm::without_accounting(std::move(scheduling));
  scheduling.accounting = {.keeper = Bookkeeper::head, .is_implied = true};
}

// Says what that is.
std::string go_without(const std::string& secret, Spec& spec) {
  std::vector<std::string_view> losses;
  const Accounting accounting = spec.scheduling.accounting;
  if (secret == accounting.password_secret ||
      (secret == spec.munge_key_secret && accounting.keeper == Bookkeeper::external)) {
    keep_accounts_on_the_head(spec.scheduling);
    losses.emplace_back("keeps accounts on its head node, without the file's AccountingStorage settings and QOS");
  }
  if (secret == spec.munge_key_secret) {
    spec.munge_key_secret.clear();
    losses.emplace_back("makes its own munge key");
  }
  if (spec.logins.directory && secret == spec.logins.directory->password_secret) {
    spec.logins.directory.reset();
    losses.emplace_back("runs without the directory");
  }
  return fmt::format("{}", fmt::join(losses, ", and "));
}

}  // namespace

std::vector<ScriptMap> gather_secrets(deploy::Order& order, std::vector<ScriptMap> maps, formats::Reading& reading) {
  order.secrets = reading.secret_values;
  if (order.spec.provider != ProviderKind::local) return maps;
  std::set<std::string> used;
  for (const auto& secret : secrets_of(order.spec)) {
    if (order.secrets.contains(secret)) continue;
    Finding finding{.place = reading.secrets[secret]};
    if (const ScriptMap* map = map_of_secret(secret, maps)) {
      used.insert(map->prefix);
      const auto value = read_named_file(file_for(secret, *map), largest_secret);
      if (value) {
        order.secrets[secret] = *value;
        continue;
      }
      finding = {"missing_secret", Severity::error, value.error().cause, "put the secret there, or change --map",
                 finding.place};
    } else {
      finding = {
          "not_rehearsed", Severity::note,
          fmt::format("no --map says where this secret is, so a local cluster {}", go_without(secret, order.spec)),
          fmt::format("add --map {}=FILE", secret), finding.place};
    }
    reading.findings.push_back(std::move(finding));
  }
  std::erase_if(maps, [&](const ScriptMap& map) { return used.contains(map.prefix); });
  return maps;
}

}  // namespace neap::cli
