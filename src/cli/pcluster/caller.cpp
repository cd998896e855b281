#include "cli/pcluster/caller.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/process.h"
#include "base/text.h"

namespace neap::cli::pcluster {

Result<int> Caller::serve(const std::function<int(Caller&)>& work) {
  Caller caller;
  for (const auto& name : NEAP_TRY(list_directory("/proc/self/fd"))) {
    const int number = static_cast<int>(parse_integer(name).value_or(-1));
    if (fcntl(number, F_GETFD) == 0) caller.inherited_.push_back(number);
  }
  Pipe pipe = NEAP_TRY(make_pipe());
  const pid_t parent = getpid();
  const pid_t child = fork();
  NEAP_TRY(checked(child, "start a process"));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    pipe.reader.close();
    caller.line_ = std::move(pipe.writer);
    _exit(work(caller));
  }
  pipe.writer.close();
  char status = 0;
  return TEMP_FAILURE_RETRY(read(pipe.reader.get(), &status, 1)) == 1 ? status : wait_for(child).status;
}

void Caller::commit() {
  prctl(PR_SET_PDEATHSIG, 0);
  setsid();
}

void Caller::dismiss(int status) {
  commit();
  const Fd null = open_file("/dev/null", O_RDWR).value_or(Fd());
  for (const int number : inherited_) dup2(null.get(), number);
  std::ignore = write_all(line_.get(), std::string(1, static_cast<char>(status)), "the exit status");
  line_.close();
}

}  // namespace neap::cli::pcluster
