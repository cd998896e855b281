#include "formats/parallelcluster/services.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "formats/spelling.h"

namespace neap::formats::parallelcluster {
namespace {

// Within the 65,536 ids of a sandbox, and above those that images and Google's guest agent give out.
constexpr int first_derived_id = 30000;
constexpr int derived_ids = 30000;

// It depends on the name alone, so it is the same whoever else is listed, and in every cluster.
int id_derived_from(std::string_view name) {
  return first_derived_id + static_cast<int>(std::stoul(sha256_hex(name).substr(0, 8), nullptr, 16) % derived_ids);
}

// For text that becomes one line of a configuration file.
std::string line_in(const Setting& setting, Report& report) {
  std::string text(trim(setting.text().value_or("")));
  if (has_control_character(text)) {
    report.error(setting.value_position(),
                 {"bad_value", fmt::format("{} holds a control character", setting.path()), "write it on one line"});
  }
  return text;
}

std::string secret_in(const Setting& setting, Reading& reading, Report& report) {
  std::string name = line_in(setting, report);
  if (!name.empty()) reading.secrets.emplace(name, report.place(setting.value_position()));
  return name;
}

ListedUser read_user(const Setting& item) {
  ListedUser user{.name = item["Name"].text().value_or(""), .has_sudo = item["Sudo"].is_true()};
  user.id = static_cast<int>(item["Uid"].integer().value_or(id_derived_from(user.name)));
  for (const Setting& key : item["PublicKeys"].items()) {
    if (const auto line = key.text()) user.keys.emplace_back(trim(*line));
  }
  return user;
}

std::vector<ListedUser> read_users(const Setting& list, const std::string& default_user, Report& report) {
  std::map<std::string, ListedUser> by_name;
  std::map<int, std::string> names_by_id;
  for (const Setting& item : list.items()) {
    const ListedUser user = read_user(item);
    if (user.name.empty()) continue;
    const auto refuse = [&](std::string_view key, std::string complaint, std::string fix) {
      report.error(item[key].value_position(), {"bad_name", std::move(complaint), std::move(fix)});
    };
    if (user.name == default_user || std::ranges::count(words_of("root slurm munge nobody sshd"), user.name) > 0) {
      refuse("Name", fmt::format("every node has a user {} already", user.name), "choose another name");
    } else if (!by_name.emplace(user.name, user).second) {
      refuse("Name", fmt::format("the user {} is listed twice", user.name), "keep one of the two");
    } else if (const auto [holder, is_free] = names_by_id.emplace(user.id, user.name); !is_free) {
      refuse("Uid", fmt::format("{} and {} would both have the id {}", holder->second, user.name, user.id),
             "give the newer of the two a Uid of its own");
    }
  }
  std::vector<ListedUser> users;
  users.reserve(by_name.size());
  for (auto& [name, user] : by_name) users.push_back(std::move(user));
  return users;
}

std::map<std::string, std::string> read_sssd_settings(const Setting& more, Report& report) {
  std::map<std::string, std::string> settings;
  for (const yaml::Entry& entry : more.is_set() ? more.node().entries : std::vector<yaml::Entry>{}) {
    const auto path = fmt::format("{}.{}", more.path(), excerpt(entry.key));
    if (entry.key == "ldap_default_authtok") {
      report.error(entry.position, {"bad_value", fmt::format("{} would put a password in the cluster's store", path),
                                    "remove it: the password comes from PasswordSecretArn"});
    } else if (!is_word(entry.key, "_") || entry.value.kind != yaml::Kind::scalar ||
               has_control_character(entry.value.text)) {
      report.error(entry.position, {"bad_value", fmt::format("{} is not a setting that sssd.conf can hold", path),
                                    "write 'name: value', with a single value on one line"});
    }
    settings[entry.key] = entry.value.text;
  }
  return settings;
}

DirectoryService read_directory(const Setting& section, Reading& reading, Report& report) {
  return {.domain = line_in(section["DomainName"], report),
          .addresses = line_in(section["DomainAddr"], report),
          .reader = line_in(section["DomainReadOnlyUser"], report),
          .password_secret = secret_in(section["PasswordSecretArn"], reading, report),
          .authority_file = line_in(section["LdapTlsCaCert"], report),
          .certificate_check = section["LdapTlsReqCert"].text().value_or(""),
          .access_filter = line_in(section["LdapAccessFilter"], report),
          .makes_keys = section["GenerateSshKeysForUsers"].is_true(),
          .settings = read_sssd_settings(section["AdditionalSssdConfigs"], report)};
}

std::string slurm_word_in(const Setting& setting, Report& report) {
  std::string text = line_in(setting, report);
  if (text.contains('"')) {
    report.error(setting.value_position(),
                 {"bad_value", fmt::format("{} holds a double quote", setting.path()), "leave it out"});
  }
  return text;
}

Accounting read_database(const Setting& section, Reading& reading, Report& report) {
  constexpr int usual_port = 3306;
  const std::string uri = slurm_word_in(section["Uri"], report);
  const auto parts = split(uri, ':');
  const auto port = parts.size() == 2 ? parse_integer(parts[1]) : std::nullopt;
  return {.keeper = Bookkeeper::database,
          .host = port ? std::string(parts[0]) : uri,
          .port = port ? static_cast<int>(std::clamp<std::int64_t>(*port, 0, 65535)) : usual_port,
          .user = slurm_word_in(section["UserName"], report),
          .password_secret = secret_in(section["PasswordSecretArn"], reading, report),
          .database = section["DatabaseName"].text().value_or("")};
}

Accounting read_external_slurmdbd(const Setting& section, Report& report) {
  const auto refuse = [&](const Setting& setting, std::string_view complaint, std::string fix) {
    report.error(setting.value_position(),
                 {"bad_value", fmt::format("{} is not {}", setting.path(), complaint), std::move(fix)});
  };
  const std::string host = slurm_word_in(section["Host"], report);
  const std::int64_t port = section["Port"].integer().value_or(1);
  if (section["Host"].text() && (host.empty() || host.contains('/') || std::ranges::count(host, ':') == 1))
    refuse(section["Host"], "a host's name or address", "write the host alone, and its port as Port");
  if (port < 1 || port > 65535) refuse(section["Port"], "a port", "write a number from 1 to 65535");
  return {.keeper = Bookkeeper::external, .host = host, .port = static_cast<int>(port)};
}

void read_accounting(const Setting& file, Reading& reading, Report& report) {
  const Setting slurm = file["Scheduling"]["SlurmSettings"];
  const Setting database = slurm["Database"];
  const Setting external = slurm["ExternalSlurmdbd"];
  Accounting& accounting = reading.spec->scheduling.accounting;
  if (database.is_set()) accounting = read_database(database, reading, report);
  if (external.is_set()) accounting = read_external_slurmdbd(external, report);
  if (database.is_set() && external.is_set()) {
    report.warning(database.position(), {"unsupported", database.path() + " has no effect beside ExternalSlurmdbd",
                                         "remove one of the two"});
  }
  if (const Setting own = file["Neap"]["Accounting"]; own.is_set() && (database.is_set() || external.is_set())) {
    report.error(own.position(),
                 {"conflicting_keys", "Neap.Accounting is for a file that names no database of its own", "remove it"});
  }
  if (external.is_set() && !slurm["MungeKeySecretArn"].is_set()) {
    report.warning(external.position(),
                   {"no_munge_key", "the head node makes its own munge key, which the external slurmdbd does not have",
                    "add MungeKeySecretArn with that server's key"});
  }
  reading.spec->munge_key_secret = secret_in(slurm["MungeKeySecretArn"], reading, report);
}

std::vector<std::string> read_gpu_checks(const Setting& queues) {
  std::vector<std::string> groups;
  for (const Setting& queue : queues.items()) {
    for (const Setting& resource : queue["ComputeResources"].items()) {
      const Setting own = resource["HealthChecks"]["Gpu"]["Enabled"];
      if ((own.is_set() ? own : queue["HealthChecks"]["Gpu"]["Enabled"]).is_true())
        groups.push_back(fmt::format("{}/{}", queue["Name"].text().value_or(""), resource["Name"].text().value_or("")));
    }
  }
  return groups;
}

}  // namespace

void read_own_services(const Setting& neap, Reading& reading, Report& report) {
  Spec& spec = *reading.spec;
  spec.logins.users = read_users(neap["Users"], spec.user, report);
  spec.logins.need_a_job = neap["SshNeedsJob"].is_true();
  if (const Setting asked = neap["Accounting"]; asked.is_set())
    spec.scheduling.accounting = {.keeper = asked.is_true() ? Bookkeeper::head : Bookkeeper::nobody};
}

void read_services(const Setting& file, Reading& reading, Report& report) {
  read_accounting(file, reading, report);
  if (const Setting directory = file["DirectoryService"]; directory.is_set())
    reading.spec->logins.directory = read_directory(directory, reading, report);
  reading.spec->scheduling.gpu_checks = read_gpu_checks(file["Scheduling"]["SlurmQueues"]);
}

}  // namespace neap::formats::parallelcluster
