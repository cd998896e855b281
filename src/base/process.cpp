#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "base/text.h"

namespace neap {
namespace {

// Takes what it wants off the front of the output so far.
using Consumer = std::function<void(std::string&)>;

Environment full_environment(const Command& command) {
  Environment all = command.environment;
  for (char** entry = environ; command.inherit_environment && entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos) all.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return all;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (auto& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Built before a fork, since the child may not allocate.
class ExecArguments {
 public:
  explicit ExecArguments(const Command& command) : arguments_(command.argv) {
    if (!command.name.empty()) arguments_[0] = command.name;
    argv_ = pointers_to(arguments_);
    for (const auto& [name, value] : full_environment(command)) variables_.push_back(fmt::format("{}={}", name, value));
    envp_ = pointers_to(variables_);
  }
  void execute(const Path& program) const { execve(program.c_str(), argv_.data(), envp_.data()); }

 private:
  std::vector<std::string> arguments_;
  std::vector<std::string> variables_;
  std::vector<char*> argv_;
  std::vector<char*> envp_;
};

Result<Path> locate(const Command& command) {
  const auto own_path = command.environment.find("PATH");
  const auto search_path = own_path == command.environment.end() ? std::nullopt : std::optional(own_path->second);
  if (auto program = find_program(command.argv.at(0), search_path)) return *std::move(program);
  return fail("missing_program", fmt::format("the program {} is not installed", command.argv[0]),
              "install the package that has it");
}

// The next four functions run between fork and exec, where a threaded program may only make system calls.

bool place_descriptors(std::span<int> sources) {
  const int count = static_cast<int>(sources.size());
  for (int& source : sources) {
    source = fcntl(source, F_DUPFD_CLOEXEC, count);
    if (source < 0) return false;
  }
  for (int target = 0; target < count; ++target) {
    if (dup2(sources[target], target) < 0) return false;
  }
  // Old kernels lack this. What neap opens itself closes on exec anyway.
  close_range(count, ~0U, CLOSE_RANGE_CLOEXEC);
  return true;
}

bool become(const Account& user) {
  // A user namespace with a single id forbids setgroups, and has no other groups to drop.
  const bool grouped = syscall(SYS_setgroups, user.groups.size(), user.groups.data()) == 0 || errno == EPERM;
  return grouped && syscall(SYS_setgid, user.ids.group) == 0 && syscall(SYS_setuid, user.ids.user) == 0;
}

void restore_signals() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int number : {SIGPIPE, SIGINT, SIGQUIT, SIGHUP}) signal(number, SIG_DFL);
}

bool prepare_child(const Command& command, const Wiring& wiring, std::span<int> descriptors) {
  restore_signals();
  if (wiring.own_session) setsid();
  if (!place_descriptors(descriptors) || (command.user && !become(*command.user))) return false;
  if (wiring.ends_with_parent) prctl(PR_SET_PDEATHSIG, SIGKILL);
  return command.directory.empty() || chdir(command.directory.c_str()) == 0;
}

// Reads both until they end. False if the deadline came first.
bool drain(const Pipe& out, const Pipe& err, Output& output, Deadline deadline, const Consumer& consume) {
  std::array<pollfd, 2> open{{{.fd = out.reader.get(), .events = POLLIN}, {.fd = err.reader.get(), .events = POLLIN}}};
  const std::array texts{&output.out, &output.err};
  std::array<char, 65536> buffer;
  // A program writes 4 KB at a time, and a wake-up for each costs both sides more than the copy. So a pipe that has
  // run dry is given a millisecond to fill, if it has room for that. Its closing ends the wait.
  const bool gathers = consume && fcntl(open[0].fd, F_SETPIPE_SZ, 1 << 20) > 0;
  bool is_dry = false;
  while (open[0].fd >= 0 || open[1].fd >= 0) {
    if (deadline.passed()) return false;
    if (pollfd closing{.fd = open[0].fd}; gathers && std::exchange(is_dry, false)) poll(&closing, 1, 1);
    if (poll(open.data(), open.size(), static_cast<int>(std::min<Duration>(deadline.left(), 1h).count())) <= 0)
      continue;
    for (std::size_t i = 0; i < open.size(); ++i) {
      if (open[i].revents == 0) continue;
      const auto got = TEMP_FAILURE_RETRY(read(open[i].fd, buffer.data(), buffer.size()));
      if (got > 0) texts[i]->append(buffer.data(), got);
      if (got <= 0) open[i].fd = -1;
      if (i == 0) is_dry = got > 0 && got < std::ssize(buffer);
    }
    if (consume) consume(output.out);
  }
  return true;
}

Result<Fd> file_holding(std::string_view content) {
  if (content.empty()) return Fd();
  Fd file(memfd_create("input", MFD_CLOEXEC));
  NEAP_TRY(checked(file.get(), "make a file in memory"));
  NEAP_TRY(write_all(file.get(), content, "a program's input"));
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<Path> find_program(const std::string& name, std::optional<std::string> search_path) {
  if (name.contains('/')) return name;
  if (!search_path) search_path = fmt::format("{}:{}", environment_variable("PATH").value_or(""), system_path);
  for (const auto directory : split(*search_path, ':')) {
    Path candidate = Path(directory) / name;
    struct stat info{};
    if (!directory.empty() && stat(candidate.c_str(), &info) == 0 && S_ISREG(info.st_mode) &&
        access(candidate.c_str(), X_OK) == 0) {
      return candidate;
    }
  }
  return std::nullopt;
}

Failure replace_process(const Command& command) {
  const auto program = locate(command);
  if (!program) return Failure(program.error());
  const ExecArguments arguments(command);
  restore_signals();
  arguments.execute(*program);
  return system_failure(fmt::format("run {}", *program));
}

Result<pid_t> spawn(const Command& command, const Wiring& wiring) {
  const Path program = NEAP_TRY(locate(command));
  const ExecArguments arguments(command);
  const Fd null = NEAP_TRY(open_file("/dev/null", O_RDWR));
  std::vector<int> descriptors{wiring.in, wiring.out, wiring.err};
  descriptors.insert(descriptors.end(), wiring.extra.begin(), wiring.extra.end());
  std::ranges::replace(descriptors, -1, null.get());

  // Carries errno if exec fails. It sits above the descriptors that the child is about to overwrite.
  Pipe report = NEAP_TRY(make_pipe());
  report.writer = Fd(fcntl(report.writer.get(), F_DUPFD_CLOEXEC, static_cast<int>(descriptors.size())));
  NEAP_TRY(checked(report.writer.get(), "make a pipe"));

  const pid_t child = fork();
  NEAP_TRY(checked(child, fmt::format("start {}", program)));
  int number = 0;
  if (child == 0) {
    if (prepare_child(command, wiring, descriptors)) arguments.execute(program);
    number = errno;
    std::ignore = write(report.writer.get(), &number, sizeof number);
    _exit(127);
  }
  report.writer.close();
  if (TEMP_FAILURE_RETRY(read(report.reader.get(), &number, sizeof number)) <= 0) return child;
  wait_for(child);
  return system_failure(fmt::format("run {}", program), number);
}

Exit exit_from_wait_status(int wait_status) {
  return {.status = WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status)};
}

Exit wait_for(pid_t child) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) return {.status = 127};
  return exit_from_wait_status(status);
}

std::optional<Exit> poll_exit(pid_t child) {
  int status = 0;
  const pid_t ended = waitpid(child, &status, WNOHANG);
  if (ended == 0) return std::nullopt;
  return ended < 0 ? Exit{.status = 127} : exit_from_wait_status(status);
}

Exit kill_for_timeout(pid_t child) {
  kill(-child, SIGKILL);
  return {.status = wait_for(child).status, .timed_out = true};
}

Result<Output> run(const Command& command, Duration timeout, std::string_view input) {
  const Fd in = NEAP_TRY(file_holding(input));
  return run_with_input(command, timeout, in.get());
}

static Result<Output> collect(const Command& command, Duration timeout, int input, const Consumer& consume) {
  Pipe out = NEAP_TRY(make_pipe());
  Pipe err = NEAP_TRY(make_pipe());
  const pid_t child = NEAP_TRY(
      spawn(command, {.in = input, .out = out.writer.get(), .err = err.writer.get(), .ends_with_parent = true}));
  out.writer.close();
  err.writer.close();
  Output output;
  output.exit = drain(out, err, output, Deadline(timeout), consume) ? wait_for(child) : kill_for_timeout(child);
  return output;
}

static Result<std::string> if_succeeded(const Command& command, Duration timeout, Output output) {
  if (output.exit.succeeded()) return std::move(output.out);
  const std::string name = command.name.empty() ? Path(command.argv[0]).filename().native() : command.name;
  if (output.exit.timed_out) {
    return fail("timeout", fmt::format("{} did not finish within {}", name, format_duration(timeout)),
                "see whether the machine is overloaded, then try again");
  }
  return fail("command_failed",
              fmt::format("{} exited with status {}: {}", name, output.exit.status,
                          last_lines(trim(output.err.empty() ? output.out : output.err), 3)),
              fmt::format("mend what {} reports", name));
}

Result<Output> run_with_input(const Command& command, Duration timeout, int input) {
  return collect(command, timeout, input, {});
}

Result<std::string> output_of(const Command& command, Duration timeout, std::string_view input) {
  return if_succeeded(command, timeout, NEAP_TRY(run(command, timeout, input)));
}

Result<> for_each_line_of(const Command& command, Duration timeout, const std::function<void(std::string_view)>& take) {
  const auto consume = [&](std::string& text) {
    std::size_t begin = 0;
    for (auto end = text.find('\n'); end != std::string::npos; end = text.find('\n', begin = end + 1))
      take(std::string_view(text).substr(begin, end - begin));
    text.erase(0, begin);
  };
  const std::string rest = NEAP_TRY(if_succeeded(command, timeout, NEAP_TRY(collect(command, timeout, -1, consume))));
  if (!rest.empty()) take(rest);
  return {};
}

}  // namespace neap
