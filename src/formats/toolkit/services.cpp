#include "formats/toolkit/services.h"

#include <algorithm>

#include "base/text.h"
#include "formats/spelling.h"
#include "spec/secrets.h"

namespace neap::formats::toolkit {
namespace {

// projects/P/secrets/S, with or without /versions/V.
bool names_a_secret(std::string_view text) {
  const auto parts = split(text, '/');
  return (parts.size() == 4 || (parts.size() == 6 && parts[4] == "versions")) && parts[0] == "projects" &&
         parts[2] == "secrets" && std::ranges::all_of(parts, [](auto part) { return is_word(part, "-_.:"); });
}

// No message quotes the password.
std::string secret_for(const Fields& database, Reading& reading) {
  const Value given = database.value()["password"];
  const std::string password = convert(given, Kind::text).value_or(Value()).text();
  if (password.empty() || has_control_character(password)) {
    database.report().error(database.position("password"),
                            {"bad_value", fmt::format("{} is not one line of text", database.path("password")),
                             "write the password, or its secret's name as projects/PROJECT/secrets/NAME"});
    return {};
  }
  std::string name = names_a_secret(password) ? password : blueprint_secret;
  if (name == blueprint_secret) reading.secret_values[name] = password;
  reading.secrets.emplace(name, database.report().place(database.position("password")));
  return name;
}

std::string slurm_word_of(const Fields& database, std::string_view name) {
  std::string text = database.required_text(name).value_or("a");
  if (!is_word(text, "-_.:@$")) database.refuse(name, "bad_value", "which slurmdbd.conf cannot hold", "write one word");
  return text;
}

void add_database(const Fields& controller, Reading& reading) {
  constexpr int usual_port = 3306;
  const Value given = controller.value()["cloudsql"];
  if (given.is(Kind::null)) return;
  // The head's own database stands in for one that only Terraform could make.
  if (const Value* unknown = unknown_in(given)) {
    if (reading.spec->provider != ProviderKind::local)
      return report_unknown(*unknown, controller.path("cloudsql"), controller.report());
    return controller.report().note(
        controller.position("cloudsql"),
        {"not_rehearsed",
         controller.path("cloudsql") + " is not rehearsed: a local cluster keeps accounts on its head node",
         "nothing to change"});
  }
  const Fields database = controller.section("cloudsql");
  if (!database.value().is(Kind::map)) return;
  database.expect_only({"server_ip", "user", "password", "db_name", "user_managed_replication"});
  if (!database.value()["user_managed_replication"].items().empty())
    database.unsupported("user_managed_replication", "Google chooses where the password's secret is kept",
                         "make the secret yourself and give its name as the password");
  const std::string server = slurm_word_of(database, "server_ip");
  const auto parts = split(server, ':');
  const auto port = parts.size() == 2 ? parse_integer(parts[1]) : usual_port;
  if (parts.size() > 2 || port < 1 || port > 65535)
    database.refuse("server_ip", "bad_value", "which is not an address", "write host or host:port");
  reading.spec->scheduling.accounting = {.keeper = Bookkeeper::database,
                                         .host = std::string(parts[0]),
                                         .port = static_cast<int>(port.value_or(0)),
                                         .user = slurm_word_of(database, "user"),
                                         .password_secret = secret_for(database, reading),
                                         .database = slurm_word_of(database, "db_name")};
}

}  // namespace

void read_services(const Fields& controller, Reading& reading) {
  add_database(controller, reading);
  if (controller.flag("enable_chs_gpu_health_check_prolog") != true) return;
  Scheduling& scheduling = reading.spec->scheduling;
  for (const Partition& partition : scheduling.partitions) {
    for (const Nodeset& nodeset : partition.nodesets)
      scheduling.gpu_checks.push_back(fmt::format("{}/{}", partition.name, nodeset.name));
  }
}

}  // namespace neap::formats::toolkit
