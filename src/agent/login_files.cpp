#include "agent/login_files.h"

#include <set>

#include "base/text.h"
#include "protocol/layout.h"

namespace neap::agent {
namespace {

// Of one of the two files, whose lines both start with name:password:id.
struct Entries {
  std::string kept;
  std::set<std::string_view> names;
  std::map<std::string_view, std::string_view> names_by_id;

  void keep(std::string_view line) {
    kept += fmt::format("{}\n", line);
    const auto fields = split(line, ':');
    if (fields.size() < 3) return;
    names.insert(fields[0]);
    names_by_id.emplace(fields[2], fields[0]);
  }

  Result<> check(const ListedUser& user, std::string_view noun) const {
    if (names.contains(user.name)) {
      return fail("boot_failed", fmt::format("the image has a {} {} already", noun, user.name),
                  "give the one in Neap.Users another Name");
    }
    const auto holder = names_by_id.find(std::to_string(user.id));
    if (holder == names_by_id.end()) return {};
    return fail(
        "boot_failed",
        fmt::format("{} is to have the id {}, which the image's {} {} has", user.name, user.id, noun, holder->second),
        "give it another Uid in Neap.Users");
  }
};

}  // namespace

Result<AccountFiles> with_users(const AccountFiles& files, std::span<const ListedUser> users, bool has_single_id) {
  Entries accounts;
  Entries groups;
  std::set<std::string_view> earlier;
  for (const auto line : lines_of(files.passwd)) {
    const auto fields = split(line, ':');
    if (fields.size() > 4 && fields[4] == listed_user_mark) {
      earlier.insert(fields[0]);
    } else {
      accounts.keep(line);
    }
  }
  for (const auto line : lines_of(files.group)) {
    if (!earlier.contains(split(line, ':')[0])) groups.keep(line);
  }
  for (const auto& user : users) {
    NEAP_TRY(accounts.check(user, "user"));
    NEAP_TRY(groups.check(user, "group"));
    // No password matches a star, and unlike "!" it does not keep sshd from taking a key.
    const int id = has_single_id ? 0 : user.id;
    accounts.kept += fmt::format("{0}:*:{1}:{1}:{2}:/home/{0}:/bin/bash\n", user.name, id, listed_user_mark);
    groups.kept += fmt::format("{}:*:{}:\n", user.name, id);
  }
  return AccountFiles{std::move(accounts.kept), std::move(groups.kept)};
}

std::string search_base_of(const DirectoryService& directory) {
  if (directory.domain.contains('=')) return directory.domain;
  return fmt::format("dc={}", fmt::join(split(directory.domain, '.'), ",dc="));
}

std::string urls_of(const DirectoryService& directory) {
  std::vector<std::string> urls;
  for (const auto address : split(directory.addresses, ','))
    urls.push_back(fmt::format("{}{}", address.contains("://") ? "" : "ldaps://", trim(address)));
  return fmt::format("{}", fmt::join(urls, ","));
}

// The defaults are ParallelCluster's, which suit Active Directory.
std::map<std::string, std::string> domain_settings(const DirectoryService& directory) {
  std::map<std::string, std::string> settings = directory.settings;
  settings.insert({{"id_provider", "ldap"},
                   {"cache_credentials", "True"},
                   {"default_shell", "/bin/bash"},
                   {"fallback_homedir", "/home/%u"},
                   {"ldap_default_bind_dn", directory.reader},
                   {"ldap_id_mapping", "True"},
                   {"ldap_referrals", "False"},
                   {"ldap_schema", "AD"},
                   {"ldap_search_base", search_base_of(directory)},
                   {"ldap_tls_reqcert", directory.certificate_check},
                   {"ldap_uri", urls_of(directory)},
                   {"use_fully_qualified_names", "False"}});
  if (!directory.authority_file.empty()) settings.emplace("ldap_tls_cacert", directory.authority_file);
  if (!directory.access_filter.empty())
    settings.insert({{"access_provider", "ldap"}, {"ldap_access_filter", directory.access_filter}});
  return settings;
}

std::string render_sssd_conf(const DirectoryService& directory, std::string_view password) {
  auto settings = domain_settings(directory);
  settings["ldap_default_authtok"] = password;
  std::string text =
      "# Written by neap, which overwrites it. Use AdditionalSssdConfigs in the cluster's file.\n"
      "[sssd]\nconfig_file_version = 2\nservices = nss, pam\ndomains = default\n\n"
      "[nss]\nfilter_users = nobody,root\nfilter_groups = nobody,root\n\n"
      "[pam]\noffline_credentials_expiration = 7\n\n"
      "[domain/default]\n";
  for (const auto& [key, value] : settings) text += fmt::format("{} = {}\n", key, value);
  return text;
}

std::string with_sssd(std::string_view nsswitch) {
  if (nsswitch.ends_with('\n')) nsswitch.remove_suffix(1);
  std::set<std::string_view> absent{"passwd", "group"};
  std::string text;
  for (const auto line : split(nsswitch, '\n')) {
    const auto sources = trim(line.substr(0, line.find('#')));
    const bool lacks_it = absent.erase(trim(split(sources, ':')[0])) > 0 && !sources.contains("sss");
    text += lacks_it ? fmt::format("{} sss\n", sources) : fmt::format("{}\n", line);
  }
  for (const auto database : absent) text += fmt::format("{}: files sss\n", database);
  return text;
}

std::string pam_block(std::string_view service, const NodeConfig& config, const NodeName& node) {
  const auto for_strangers = [](std::string_view type, std::string_view rest) {
    return fmt::format("{0} [success=1 default=ignore] pam_localuser.so\n{0} {1}\n", type, rest);
  };
  std::string block;
  if (const auto& directory = config.logins.directory) {
    // su and sudo let root pass before they ask for a password, so those keep the image's own rules for that.
    if (service == "sshd") {
      block += for_strangers("auth", "sufficient pam_sss.so forward_pass");
      block += for_strangers("account", "[success=ok user_unknown=ignore default=die] pam_sss.so");
    }
    block += for_strangers("session", fmt::format("optional pam_exec.so quiet seteuid {} internal first-login{}",
                                                  layout::program, directory->makes_keys ? " with-key" : ""));
  }
  if (service == "sshd" && config.logins.need_a_job && config.role == Role::compute) {
    block += fmt::format("account requisite pam_exec.so quiet stdout {} internal has-a-job {} {}\n", layout::program,
                         node, config.user);
  }
  return block;
}

}  // namespace neap::agent
