#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/files.h"

namespace neap {

struct Account {
  std::string name;
  Owner ids;
  std::vector<gid_t> groups;
  Path home;
  Path shell;
};

using Environment = std::map<std::string, std::string>;

// A program and its arguments. No shell ever reads them.
struct Command {
  std::vector<std::string> argv;
  std::string name;  // what the program is told that it is called, if not argv[0]
  Environment environment;
  bool inherit_environment = true;
  std::optional<Account> user;
  Path directory;
};

// Descriptors for the child; -1 stands for /dev/null. It inherits no others.
struct Wiring {
  int in = -1;
  int out = -1;
  int err = -1;
  std::vector<int> extra;   // become 3, 4, ...
  bool own_session = true;  // else it shares our terminal and its signals
  bool ends_with_parent = false;
};

struct Exit {
  int status = 0;  // 128 + N after signal N, as in a shell
  bool timed_out = false;
  bool succeeded() const { return status == 0 && !timed_out; }
};

struct Output {
  Exit exit;
  std::string out;
  std::string err;
};

inline constexpr std::string_view system_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
inline constexpr std::string_view own_program = "/proc/self/exe";

// Searches `search_path`, by default PATH and then the system's own directories.
std::optional<Path> find_program(const std::string& name, std::optional<std::string> search_path = {});
std::optional<std::string> environment_variable(const char* name);

Result<pid_t> spawn(const Command& command, const Wiring& wiring);
// Becomes the command, with this process's standard streams. Returns only if it cannot.
Failure replace_process(const Command& command);
Exit exit_from_wait_status(int wait_status);
Exit wait_for(pid_t child);
// None while it runs.
std::optional<Exit> poll_exit(pid_t child);
// Kills a child that has its own session, with all that it started.
Exit kill_for_timeout(pid_t child);

Result<Output> run(const Command& command, Duration timeout, std::string_view input = {});
Result<Output> run_with_input(const Command& command, Duration timeout, int input);
// Its standard output. Any exit status but 0 is a failure that quotes what it printed.
Result<std::string> output_of(const Command& command, Duration timeout, std::string_view input = {});
// The same for an output too large to hold: `take` gets each line, without its end, as it comes.
Result<> for_each_line_of(const Command& command, Duration timeout, const std::function<void(std::string_view)>& take);

}  // namespace neap
