#include "slurm/installation.h"

#include "base/text.h"

namespace neap::slurm {
namespace {

// Every nine months until 23.11, and every six since.
Version release_after(Version version) {
  const int month = version.year * 12 + version.month - 1 + (version < Version{23, 11} ? 9 : 6);
  return {.year = month / 12, .month = month % 12 + 1};
}

}  // namespace

std::optional<Version> parse_version(std::string_view text) {
  const auto words = words_of(text);
  if (words.empty()) return std::nullopt;
  const auto parts = split(words[words.size() > 1 ? 1 : 0], '.');
  if (parts.size() < 2) return std::nullopt;
  const auto year = parse_integer(parts[0]);
  const auto month = parse_integer(parts[1]);
  if (!year || !month) return std::nullopt;
  return Version{.year = static_cast<int>(*year), .month = static_cast<int>(*month)};
}

std::string text_of(Version version) { return fmt::format("{}.{:02}", version.year, version.month); }

bool goes_with(Version controller, Version older) {
  Version reach = older;
  for (int steps = controller < Version{24, 11} ? 2 : 3; steps > 0; --steps) reach = release_after(reach);
  return older <= controller && controller <= reach;
}

std::vector<Version> upgrade_path(Version from, Version to) {
  std::vector<Version> path;
  while (from < to && !goes_with(to, from)) {
    Version next = release_after(from);
    while (goes_with(release_after(next), from)) next = release_after(next);
    path.push_back(from = next);
  }
  path.push_back(to);
  return path;
}

Result<> check_upgrade(Version from, Version to) {
  if (goes_with(to, from)) return {};
  if (to < from) {
    return fail(
        "slurm_skew",
        fmt::format("Slurm {} cannot read the state of Slurm {}, which the cluster runs", text_of(to), text_of(from)),
        fmt::format(
            "use an image with Slurm {} or later; or let the jobs end, copy /home off, and run neap down and neap up",
            text_of(from)));
  }
  std::vector<std::string> stops;
  for (const Version stop : upgrade_path(from, to)) stops.push_back(text_of(stop));
  return fail("slurm_skew", fmt::format("Slurm does not support a jump from {} to {}", text_of(from), text_of(to)),
              fmt::format("run neap up with an image that has Slurm {}, each time waiting until no node is departing; "
                          "or let the jobs end, copy /home off, and run neap down and neap up",
                          fmt::join(stops, ", then with one that has ")));
}

Command Installation::command(std::string_view program, std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), elsewhere ? Path(program).filename() : prefix / program);
  if (elsewhere) return elsewhere(std::move(arguments));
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
