#include "provider/cloud/guest/systemd.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/accounts.h"
#include "provider/cloud/guest/units.h"

namespace neap::provider {
namespace {

// Well under the units' RestartSec, so that no exit is missed.
constexpr Duration question_period = 250ms;

// The launcher opens it as the service's user.
Result<> make_log(const Path& path, Owner owner) {
  const Fd log = NEAP_TRY(open_file(path, O_WRONLY | O_CREAT | O_APPEND, 0640));
  return checked(fchown(log.get(), owner.user, owner.group), fmt::format("set the owner of {}", path));
}

}  // namespace

Result<std::string> systemctl(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "systemctl");
  // Else Debian's also runs update-rc.d, which reloads systemd, for scripts that the units override anyway.
  return output_of({.argv = std::move(arguments), .environment = {{"SYSTEMCTL_SKIP_SYSV", "1"}}}, 3min);
}

bool has_unit(std::string_view name) {
  constexpr std::array directories{"/etc/systemd/system", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system",
                                   "/lib/systemd/system"};
  std::error_code unknown;
  return std::ranges::any_of(directories, [&](const Path& path) { return is_regular_file(path / name, unknown); });
}

Result<> start_unit(const std::string& name, const std::string& unit) {
  const Path file = Path("/run/systemd/system") / name;
  const auto earlier = NEAP_TRY(read_file_if_present(file));
  if (earlier != unit) NEAP_TRY(write_atomically(file, unit));
  // systemd finds a new unit by itself, and a reload is slow.
  if (earlier && earlier != unit) NEAP_TRY(systemctl({"daemon-reload"}));
  if (!systemctl({"start", name})) {
    // Some versions miss a file that is written within the same tick as their last look at the directory.
    NEAP_TRY(systemctl({"daemon-reload"}));
    NEAP_TRY(systemctl({"start", name}));
  }
  return {};
}

Result<> stop_own_unit(const std::string& service) {
  if (path_exists(Path("/run/systemd/system") / unit_name(service))) NEAP_TRY(systemctl({"stop", unit_name(service)}));
  return {};
}

Result<> Units::start(const Service& service) {
  const Owner owner = service.user.empty() ? Owner{} : NEAP_TRY(find_account(service.user)).ids;
  NEAP_TRY(make_log(log_of(service), owner));
  NEAP_TRY(make_directory(launcher_of(service).parent_path()));
  NEAP_TRY(write_atomically(launcher_of(service), launcher(service), {.mode = 0400, .owner = owner}));

  NEAP_TRY(start_unit(unit_name(service.name), service_unit(service)));
  next_question_ = Deadline(question_period);
  return {};
}

Result<> Units::restart(const std::string& name) {
  NEAP_TRY(systemctl({"restart", unit_name(name)}));
  next_question_ = Deadline(question_period);
  return {};
}

std::optional<Exit> Units::exit_of(const std::string& name) {
  if (!next_question_.passed()) return std::nullopt;
  const auto properties = systemctl({"show", exit_properties, unit_name(name)});
  next_question_ = Deadline(question_period);
  return exit_in(properties.value_or(""));
}

}  // namespace neap::provider
