#include "agent/database.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "agent/directories.h"
#include "agent/services.h"
#include "base/text.h"
#include "protocol/layout.h"
#include "slurm/accounting.h"

namespace neap::agent {
namespace {

// Recovery after a crash can take long.
constexpr Duration longest_database_start = 30min;

Path books_folder() { return Path(layout::volume) / "accounting"; }
Path data_folder() { return books_folder() / "mariadb"; }
Path data_backup_of(slurm::Version release) { return fmt::format("{}-{}", data_folder(), text_of(release)); }

// Before 10.5 its programs have MySQL's names, and Red Hat keeps the server off the path.
Result<Path> find_mariadb_program(const std::string& name, const std::string& older_name) {
  for (const auto& each : {name, older_name}) {
    if (auto found = find_program(each, fmt::format("{}:/usr/libexec", system_path))) return *std::move(found);
  }
  return fail("no_mariadb", fmt::format("the head node's image lacks MariaDB's {}", name),
              "use an image with MariaDB's server, or install it on the head node");
}

bool database_answers() {
  const Fd client(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  database_socket.native().copy(address.sun_path, sizeof address.sun_path - 1);
  char greeting = 0;
  return connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
         wait_readable(client.get(), 5s) && recv(client.get(), &greeting, 1, 0) == 1;
}

std::vector<std::string> mariadb_command(const Path& program, const Path& data, const Account& owner) {
  std::vector<std::string> argv{program, "--no-defaults", "--datadir=" + data.native(), "--innodb-log-file-size=32M"};
  // In a sandbox with a single id, every user is root.
  if (owner.ids.user == 0) argv.emplace_back("--user=root");
  return argv;
}

Result<> make_database(const Account& owner) {
  const Path draft = data_folder().native() + ".partial";
  NEAP_TRY(remove_tree(draft));
  auto argv = mariadb_command(NEAP_TRY(find_mariadb_program("mariadb-install-db", "mysql_install_db")), draft, owner);
  argv.insert(argv.end(), {"--skip-name-resolve", "--force"});
  NEAP_TRY(output_of({.argv = argv, .user = owner, .directory = "/"}, 10min));
  // slurmdbd would make it, but with some releases of MariaDB's client library it then ends.
  NEAP_TRY(make_directory(draft / slurm::own_database, 0700, owner.ids));
  return rename_path(draft, data_folder());
}

// A newer slurmdbd converts the tables for good. An older one comes only if the newer Slurm never served.
Result<> fit_to_release(slurm::Version release) {
  const Path record = books_folder() / "slurm-release";
  const auto last = slurm::parse_version(NEAP_TRY(read_file_if_present(record)).value_or(""));
  if (last == release) return {};
  if (last && *last < release) NEAP_TRY(copy_whole(data_folder(), data_backup_of(*last)));
  if (last && *last > release && path_exists(data_backup_of(release)))
    NEAP_TRY(copy_whole(data_backup_of(release), data_folder()));
  return write_atomically(record, text_of(release), {.durable = true});
}

Result<> serve_database(provider::NodeEnvironment& environment, const Path& server, const Account& owner) {
  provider::Service service{
      .name = database_service, .argv = mariadb_command(server, data_folder(), owner), .user = owner.name};
  service.argv.insert(service.argv.end(),
                      {"--skip-networking", "--skip-grant-tables", "--socket=" + database_socket.native(),
                       fmt::format("--pid-file={}/mariadb.pid", accounting_runtime), "--innodb-buffer-pool-size=256M",
                       "--innodb-lock-wait-timeout=900"});
  NEAP_TRY(environment.start_service(service));
  std::optional<Exit> exit;
  const auto has_settled = [&] { return database_answers() || (exit = environment.service_exit(service.name)); };
  if (wait_until(has_settled, Deadline(longest_database_start)) && !exit) return {};
  // It would be started every second, while the next attempt may be copying its files.
  NEAP_TRY(environment.stop_service(service.name));
  const std::string log = read_file(provider::log_of(service)).value_or("");
  const auto fault = log.rfind("[ERROR]", log.rfind("[ERROR] Aborting") - 1);
  return fail("no_mariadb",
              "MariaDB does not start: " +
                  (fault == std::string::npos ? complaint_in(log) : log.substr(fault, log.find('\n', fault) - fault)),
              fmt::format("read {} on the head node", provider::log_of(service)));
}

}  // namespace

Result<> start_database(provider::NodeEnvironment& environment, const Account& owner, slurm::Version release) {
  const Path server = NEAP_TRY(find_mariadb_program("mariadbd", "mysqld"));
  const std::string version = NEAP_TRY(output_of({.argv = {server, "--no-defaults", "--version"}}, 1min));
  const Path record = books_folder() / "mariadb-version";
  if (!database_answers()) {
    NEAP_TRY(make_owned_directory(books_folder(), 0700, owner));
    if (!path_exists(data_folder())) {
      NEAP_TRY(write_atomically(record, version, {.durable = true}));
      NEAP_TRY(make_database(owner));
    }
    NEAP_TRY(fit_to_release(release));
    NEAP_TRY(serve_database(environment, server, owner));
  }
  if (read_file(record) == version) return {};
  const Path upgrade = NEAP_TRY(find_mariadb_program("mariadb-upgrade", "mysql_upgrade"));
  const auto upgraded = output_of(
      {.argv = {upgrade, "--no-defaults", "--force", "--socket=" + database_socket.native()}, .user = owner}, 6h);
  // It turns the grant tables on.
  NEAP_TRY(environment.stop_service(database_service));
  NEAP_TRY(upgraded);
  NEAP_TRY(write_atomically(record, version, {.durable = true}));
  return serve_database(environment, server, owner);
}

}  // namespace neap::agent
