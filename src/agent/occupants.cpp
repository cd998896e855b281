#include "agent/occupants.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace neap::agent {
namespace {

// With cgroup v2, one slurmstepd without a job keeps the daemons' scope alive.
bool is_a_step(const Process& process) { return process.title.starts_with("slurmstepd: ["); }

bool is_an_ssh_session(const Process& process) {
  const std::string& title = process.title;
  return (title.starts_with("sshd: ") || title.starts_with("sshd-session: ")) && !title.contains("[listener]") &&
         (title.contains('@') || title.contains("[priv]"));
}

// As `neap exec` does on a local node. A kernel thread has no title.
bool has_entered_from_outside(const Process& process) {
  return process.parent == 0 && process.id != 1 && !process.title.empty();
}

}  // namespace

std::vector<Process> list_processes() {
  std::vector<Process> processes;
  for (const auto& name : list_directory("/proc").value_or(std::vector<std::string>{})) {
    const auto id = parse_integer(name);
    const std::string stat = id ? read_file(fmt::format("/proc/{}/stat", name)).value_or("") : "";
    const auto fields = words_of(std::string_view(stat).substr(stat.rfind(')') + 1));
    if (fields.size() < 2) continue;
    const std::string command = read_file(fmt::format("/proc/{}/cmdline", name)).value_or("");
    processes.push_back({.id = static_cast<pid_t>(*id),
                         .parent = static_cast<pid_t>(parse_integer(fields[1]).value_or(1)),
                         .title = command.substr(0, command.find('\0'))});
  }
  return processes;
}

bool runs_a_job(std::span<const Process> processes) {
  return processes.empty() || std::ranges::any_of(processes, is_a_step);
}

std::vector<pid_t> job_processes(std::span<const Process> processes) {
  std::multimap<pid_t, const Process*> children;
  std::vector<const Process*> to_visit;
  for (const auto& process : processes) {
    children.emplace(process.parent, &process);
    if (is_a_step(process)) to_visit.push_back(&process);
  }
  std::set<pid_t> found;
  while (!to_visit.empty()) {
    const auto [first, last] = children.equal_range(to_visit.back()->id);
    to_visit.pop_back();
    for (auto child = first; child != last; ++child) {
      if (!is_a_step(*child->second) && found.insert(child->second->id).second) to_visit.push_back(child->second);
    }
  }
  return {found.begin(), found.end()};
}

bool has_a_session(std::span<const Process> processes) {
  return processes.empty() || std::ranges::any_of(processes, is_an_ssh_session) ||
         std::ranges::any_of(processes, has_entered_from_outside);
}

std::vector<pid_t> session_leaders(std::span<const Process> processes) {
  std::set<pid_t> servers;
  for (const auto& process : processes) {
    if (is_an_ssh_session(process)) servers.insert(process.id);
  }
  std::vector<pid_t> leaders;
  for (const auto& process : processes) {
    if (has_entered_from_outside(process) || (servers.contains(process.parent) && !servers.contains(process.id)))
      leaders.push_back(process.id);
  }
  return leaders;
}

void warn_users(std::span<const Process> processes, std::string_view text) {
  std::vector<Path> outlets;
  for (const auto& name : list_directory("/dev/pts").value_or(std::vector<std::string>{})) {
    if (parse_integer(name)) outlets.push_back(Path("/dev/pts") / name);
  }
  for (const pid_t leader : session_leaders(processes)) outlets.emplace_back(fmt::format("/proc/{}/fd/2", leader));
  std::set<std::pair<dev_t, ino_t>> warned;
  for (const auto& outlet : outlets) {
    // Never a file, nor a device that is no terminal: a user chooses where these lead. Without waiting, for the same
    // reason.
    const auto held = open_file(outlet, O_PATH);
    struct stat info{};
    std::error_code unknown;
    if (!held || fstat(held->get(), &info) != 0) continue;
    const std::string target = read_symlink(held->path(), unknown);
    const bool is_terminal = S_ISCHR(info.st_mode) && target.starts_with("/dev/pts/");
    const bool is_pipe = S_ISFIFO(info.st_mode) && target.starts_with("pipe:");
    if (!is_terminal && !is_pipe) continue;
    if (!warned.emplace(info.st_dev, info.st_ino).second) continue;
    if (const auto open = open_file(held->path(), O_WRONLY | O_NONBLOCK | O_NOCTTY))
      std::ignore = write(open->get(), text.data(), text.size());
  }
}

}  // namespace neap::agent
