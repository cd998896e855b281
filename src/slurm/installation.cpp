#include "slurm/installation.h"

#include "base/text.h"

namespace neap::slurm {

std::optional<Version> parse_version(std::string_view text) {
  const auto words = words_of(text);
  if (words.size() < 2) return std::nullopt;
  const auto parts = split(words[1], '.');
  if (parts.size() < 2) return std::nullopt;
  const auto year = parse_integer(parts[0]);
  const auto month = parse_integer(parts[1]);
  if (!year || !month) return std::nullopt;
  return Version{.year = static_cast<int>(*year), .month = static_cast<int>(*month)};
}

Command Installation::command(std::string_view program, std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), prefix / program);
  // Without a configuration the clients ask DNS for one. Variables such as SINFO_PARTITION would filter their output.
  return {.argv = std::move(arguments),
          .environment = {{"SLURM_CONF", config_file()}, {"PATH", std::string(system_path)}},
          .inherit_environment = false};
}

Result<Installation> find_installation(const Path& root) {
  for (const Installation& candidate :
       {Installation{"/opt/slurm", "/opt/slurm/etc"}, Installation{"/usr/local", "/usr/local/etc/slurm"},
        Installation{"/usr", "/etc/slurm"}}) {
    const auto has = [&](const char* program) {
      return path_exists(root / candidate.prefix.relative_path() / program);
    };
    if (has("sbin/slurmctld") && has("sbin/slurmd") && has("bin/sinfo")) return candidate;
  }
  return fail("no_slurm", "Slurm (slurmctld, slurmd and sinfo) is not in /opt/slurm, /usr/local or /usr",
              "use an image with Slurm 22.05 or later");
}

}  // namespace neap::slurm
