#pragma once

// Entering new and existing namespaces. All of these need a process with one thread.

#include <functional>

#include "base/process.h"
#include "sandbox/id_map.h"

namespace neap::sandbox {

// Like fork, with the child in new namespaces of the kinds in `flags`. `child` gives its exit status.
Result<pid_t> fork_into(int flags, const std::function<int()>& child);

struct Isolated {
  IdMap ids;
  int namespaces = 0;  // besides the user namespace
  // In the parent, once the ids are mapped and before the child goes on.
  std::function<void(pid_t)> when_mapped;
  // In the child, as its root.
  std::function<Result<>()> prepare;
  // If given, the child stays to run this after the parent has returned.
  std::function<int()> serve;
};

// Returns what `prepare` did.
Result<> run_isolated(const Isolated& work);

// Joins the namespaces of the process behind `pidfd`, as their root. Only children get its process ids.
Result<> join_namespaces(int pidfd);

// Joins only the namespaces of the `kinds` given. With CLONE_NEWUSER among them, as their root.
Result<> join_namespaces(int pidfd, int kinds);
// Runs `work` in a child, which is in the PID namespace that the caller has joined.
Result<> run_in_child(const std::function<Result<>()>& work);
// Sends a signal to every process in the PID namespace of `first`, which is its first.
Result<> signal_all(pid_t first, int number);

// With a single id, setgroups is forbidden, and Slurm and sshd give up. This makes it succeed and do nothing.
Result<> tolerate_single_id();

Result<Fd> open_pidfd(pid_t process);
// Returns once it has ended. For the first process of a PID namespace, so have all the others.
Result<> kill_and_wait(const Fd& pidfd);

}  // namespace neap::sandbox
