#include "sandbox/namespaces.h"

#include <grp.h>
#include <linux/keyctl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "base/text.h"

namespace neap::sandbox {
namespace {

Result<> become_root() {
  if (setgroups(0, nullptr) != 0 && errno != EPERM) return system_failure("drop the caller's groups");
  NEAP_TRY(checked(setresgid(0, 0, 0), "become root in the sandbox"));
  NEAP_TRY(checked(setresuid(0, 0, 0), "become root in the sandbox"));
  // The caller's keys, such as Kerberos tickets, stay outside. A kernel without keyrings has none to leak.
  syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, nullptr);
  return {};
}

// The child's verdict crosses a pipe as three texts, of which the code is empty for success.
std::string to_verdict(const Result<>& result) {
  const Error error = result ? Error{} : result.error();
  return fmt::format("{}{}{}{}{}", error.code, '\0', error.cause, '\0', error.fix);
}

Result<> from_verdict(std::string_view verdict) {
  const auto parts = split(verdict, '\0');
  if (parts.size() != 3) return fail("sandbox", "the sandbox ended while it was being set up", "try again");
  if (parts[0].empty()) return {};
  return fail(std::string(parts[0]), std::string(parts[1]), std::string(parts[2]));
}

}  // namespace

Result<pid_t> fork_into(int flags, const std::function<int()>& child) {
  const auto process = static_cast<pid_t>(syscall(SYS_clone, flags | SIGCHLD, nullptr, nullptr, nullptr, nullptr));
  NEAP_TRY(checked(process, "make namespaces"));
  if (process == 0) _exit(child());
  return process;
}

Result<> run_isolated(const Isolated& work) {
  Pipe go = NEAP_TRY(make_pipe());
  Pipe verdict = NEAP_TRY(make_pipe());
  const pid_t child = NEAP_TRY(fork_into(CLONE_NEWUSER | work.namespaces, [&] {
    go.writer.close();
    verdict.reader.close();
    if (read_all(go.reader.get(), "a pipe").value_or("").empty()) return 1;
    go.reader.close();
    Result<> prepared = become_root();
    if (prepared) prepared = work.prepare();
    if (!write_all(verdict.writer.get(), to_verdict(prepared), "a pipe") || !prepared) return 1;
    verdict.writer.close();
    return work.serve ? work.serve() : 0;
  }));
  verdict.writer.close();
  Result<> outcome = apply_id_map(work.ids, child);
  if (outcome) {
    if (work.when_mapped) work.when_mapped(child);
    outcome = write_all(go.writer.get(), "go", "a pipe");
  }
  go.writer.close();
  if (outcome) outcome = from_verdict(read_all(verdict.reader.get(), "a pipe").value_or(""));
  if (!outcome || !work.serve) wait_for(child);
  return outcome;
}

Result<> join_namespaces(int pidfd) {
  return join_namespaces(pidfd,
                         CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC);
}

Result<> join_namespaces(int pidfd, int kinds) {
  NEAP_TRY(checked(setns(pidfd, kinds), "enter the sandbox"));
  return (kinds & CLONE_NEWUSER) != 0 ? become_root() : Result<>{};
}

Result<> run_in_child(const std::function<Result<>()>& work) {
  Pipe verdict = NEAP_TRY(make_pipe());
  const pid_t child =
      NEAP_TRY(fork_into(0, [&] { return write_all(verdict.writer.get(), to_verdict(work()), "a pipe") ? 0 : 1; }));
  verdict.writer.close();
  auto outcome = from_verdict(read_all(verdict.reader.get(), "a pipe").value_or(""));
  wait_for(child);
  return outcome;
}

// From inside, one call reaches all but the first at once, so none escapes by forking.
Result<> signal_all(pid_t first, int number) {
  constexpr std::string_view action = "signal the node's processes";
  const Fd pidfd = NEAP_TRY(open_pidfd(first));
  NEAP_TRY(checked(kill(first, number), action));
  return run_in_child([&]() -> Result<> {
    NEAP_TRY(join_namespaces(pidfd.get(), CLONE_NEWPID));
    return run_in_child([&] { return kill(-1, number) == 0 || errno == ESRCH ? Result<>{} : system_failure(action); });
  });
}

Result<> tolerate_single_id() {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  int status = filter ? seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_NNP, 0) : -ENOMEM;
  if (status == 0) status = seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
  if (status == 0) status = seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(0), SCMP_SYS(setgroups), 0);
  if (status == 0) status = seccomp_load(filter.get());
  if (status != 0) return system_failure("load a seccomp filter", -status);
  return {};
}

Result<Fd> open_pidfd(pid_t process) {
  Fd pidfd(static_cast<int>(syscall(SYS_pidfd_open, process, 0)));
  NEAP_TRY(checked(pidfd.get(), fmt::format("watch process {}", process)));
  return pidfd;
}

Result<> kill_and_wait(const Fd& pidfd) {
  if (syscall(SYS_pidfd_send_signal, pidfd.get(), SIGKILL, nullptr, 0) != 0 && errno != ESRCH) {
    return system_failure("end the sandbox");
  }
  if (wait_readable(pidfd.get(), 60s)) return {};
  return fail("timeout", "the sandbox's processes have not ended after 60 s",
              "end any suspended neap exec or neap ssh of this cluster, then try again");
}

}  // namespace neap::sandbox
