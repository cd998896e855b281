#include "agent/directory.h"

#include <algorithm>

#include "agent/login_files.h"
#include "agent/services.h"
#include "agent/troubles.h"
#include "base/text.h"
#include "protocol/layout.h"

namespace neap::agent {
namespace {

constexpr auto directory_trouble = "directory_unavailable";
constexpr auto sssd_service = "sssd";
constexpr auto sssd_conf = "/etc/sssd/sssd.conf";
const Path sssd_state = "/var/lib/sss";
// It exists while the node runs neap's SSSD.
const Path reader_password = Path(layout::runtime) / "directory-password";

Result<> check_sssd_is_there() {
  constexpr auto fix =
      "use an image with SSSD's LDAP provider and its NSS and PAM modules, or install them in OnNodeStart";
  if (!find_program("sssd")) return fail("boot_failed", "DirectoryService needs sssd, which the image lacks", fix);
  for (const std::string library : {"libnss_sss.so.2", "security/pam_sss.so", "sssd/libsss_ldap.so"}) {
    const auto has_it = [&](std::string_view folder) { return path_exists(Path(folder) / library); };
    if (std::ranges::none_of(words_of("/usr/lib64 /usr/lib /usr/lib/x86_64-linux-gnu /lib/x86_64-linux-gnu "
                                      "/usr/lib/aarch64-linux-gnu /lib/aarch64-linux-gnu"),
                             has_it))
      return fail("boot_failed", fmt::format("DirectoryService needs {}, which the image lacks", library), fix);
  }
  return {};
}

// Another directory, or another mapping, may give the same names other ids.
Result<> forget_cached_users() {
  for (const char* folder : {"db", "mc"}) {
    for (const auto& name : NEAP_TRY(list_directory(sssd_state / folder)))
      NEAP_TRY(remove_tree(sssd_state / folder / name));
  }
  return {};
}

Result<> start_sssd(Boot& boot, const std::string& conf) {
  for (const char* folder : {"mc", "pipes", "pubconf"}) NEAP_TRY(make_directory(sssd_state / folder));
  for (const Path& folder : {sssd_state / "db", sssd_state / "pipes/private", Path("/var/log/sssd"), Path("/etc/sssd")})
    NEAP_TRY(make_directory(folder, 0700));
  NEAP_TRY(write_atomically(sssd_conf, conf, {.mode = 0600}));
  const std::string sources = NEAP_TRY(read_file_if_present("/etc/nsswitch.conf")).value_or("");
  if (with_sssd(sources) != sources) NEAP_TRY(write_atomically("/etc/nsswitch.conf", with_sssd(sources)));
  for (const char* pipe : {"pipes/nss", "pipes/pam"}) NEAP_TRY(remove_tree(sssd_state / pipe));
  return start_and_await(
      boot, {.name = sssd_service, .argv = {*find_program("sssd"), "--interactive", "--logger=stderr"}},
      [] { return path_exists(sssd_state / "pipes/nss") && path_exists(sssd_state / "pipes/pam"); },
      "check DirectoryService, and its AdditionalSssdConfigs first");
}

// SSSD tells only its log that it is offline, so this binds as it does.
Result<> ask_directory(const DirectoryService& directory) {
  if (!path_exists(reader_password) || !find_program("ldapsearch")) return {};
  auto settings = domain_settings(directory);
  const std::string base(split(settings["ldap_search_base"], '?')[0]);
  Command search{.argv = {"ldapsearch", "-x", "-LLL", "-o", "nettimeout=5", "-H", settings["ldap_uri"], "-D",
                          settings["ldap_default_bind_dn"], "-y", reader_password, "-s", "base", "-b", base, "1.1"},
                 .environment = {{"LDAPTLS_REQCERT", settings["ldap_tls_reqcert"]}}};
  if (settings.contains("ldap_tls_cacert")) search.environment["LDAPTLS_CACERT"] = settings["ldap_tls_cacert"];
  if (equal_ignoring_case(settings["ldap_id_use_start_tls"], "true") && !settings["ldap_uri"].contains("ldaps://"))
    search.argv.insert(search.argv.begin() + 1, "-ZZ");
  const Output answer = NEAP_TRY(run(search, 20s));
  if (answer.exit.succeeded()) return {};
  constexpr int invalid_credentials = 49;
  constexpr int no_such_object = 32;
  return fail(directory_trouble,
              fmt::format("only users that SSSD has cached can log in, as the directory at {} cannot be read: {}",
                          settings["ldap_uri"], answer.exit.timed_out ? "no answer" : split(answer.err, '\n')[0]),
              answer.exit.status == invalid_credentials ? "check DomainReadOnlyUser, and the password in its secret"
              : answer.exit.status == no_such_object
                  ? "check DomainName"
                  : "check DomainAddr, that the nodes may reach it, and that LdapTlsCaCert vouches for that name");
}

void report_directory(Boot& boot, const Result<>& answer) {
  if (answer) return clear_trouble(boot.journal, directory_trouble);
  report_trouble(boot.journal, {directory_trouble, answer.error().cause, answer.error().fix});
}

}  // namespace

Result<> follow_directory(Boot& boot, const std::optional<DirectoryService>& before) {
  const auto& directory = boot.config().logins.directory;
  if (!directory) {
    if (!path_exists(reader_password)) return {};
    NEAP_TRY(boot.environment.stop_service(sssd_service));
    NEAP_TRY(remove_tree(sssd_conf));
    NEAP_TRY(forget_cached_users());
    return remove_tree(reader_password);
  }
  NEAP_TRY(check_sssd_is_there());
  const auto password = boot.assignment.passwords.find(directory->password_secret);
  if (password == boot.assignment.passwords.end()) return {};
  const std::string conf = render_sssd_conf(*directory, password->second);
  if (path_exists(reader_password) && read_file(sssd_conf) == conf) return {};
  NEAP_TRY(boot.environment.stop_rival(sssd_service));
  NEAP_TRY(boot.environment.stop_service(sssd_service));
  if (before && domain_settings(*before) != domain_settings(*directory)) NEAP_TRY(forget_cached_users());
  NEAP_TRY(write_atomically(reader_password, password->second, {.mode = 0600}));
  return start_sssd(boot, conf);
}

Result<> check_directory(Boot& boot) {
  report_directory(boot, ask_directory(*boot.config().logins.directory));
  return {};
}

void DirectoryWatch::tend(Boot& boot) {
  if (boot.config().role != Role::head) return;
  const auto& directory = boot.config().logins.directory;
  if (answer_.valid()) {
    if (answer_.wait_for(0s) != std::future_status::ready) return;
    const Result<> answer = answer_.get();
    if (asked_ == boot.assignment.digest) report_directory(boot, answer);
    next_ = Deadline(answer ? 5min : 30s);
  }
  if (!directory) return clear_trouble(boot.journal, directory_trouble);
  if (std::exchange(asked_, boot.assignment.digest) != boot.assignment.digest || next_.passed())
    answer_ = std::async(std::launch::async, ask_directory, *directory);
}

}  // namespace neap::agent
