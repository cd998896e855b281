#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "cgroups.h"
#include "channel.h"
#include "roles.h"
#include "sandbox/machine.h"
#include "sandbox/namespaces.h"

namespace neap::fakecloud {
namespace {

using sandbox::Mode;

const Path inside = "/.fakecloud";

// A terminal, since systemd writes to no other kind of console.
struct Console {
  Fd reader;
  Fd writer;
  Path device;
};

Result<Console> open_console() {
  Console console{.reader = NEAP_TRY(open_file(stage / "consoles/ptmx", O_RDWR | O_NOCTTY))};
  int number = 0;
  NEAP_TRY(checked(unlockpt(console.reader.get()), "unlock a console"));
  NEAP_TRY(checked(ioctl(console.reader.get(), TIOCGPTN, &number), "name a console"));
  console.device = stage / "consoles" / std::to_string(number);
  console.writer = NEAP_TRY(open_file(console.device, O_RDWR | O_NOCTTY));
  return console;
}

class Launcher {
 public:
  Launcher(Path folder, std::vector<sandbox::Layer> image) : folder_(std::move(folder)), image_(std::move(image)) {}

  Result<Reply> answer(Words words) {
    if (is_request(words, "reap", 1) && running_.contains(words[1])) return reap(words[1]);
    if (!is_request(words, "boot", 2)) return unknown_request();
    return boot(words[1], static_cast<sandbox::HostNumber>(parse_integer(words[2]).value_or(0)));
  }

 private:
  struct Running {
    pid_t first_process = 0;
    sandbox::HostNumber number{};
  };

  Path cgroup_of(const std::string& id) const { return folder_ / "cgroups" / id; }

  // Replies with its first process and both ends of its console.
  Result<Reply> boot(const std::string& id, sandbox::HostNumber number) {
    Console console = NEAP_TRY(open_console());
    NEAP_TRY(make_directory(cgroup_of(id)));
    const Path own = stage / "instances" / id;
    const sandbox::Machine machine{.disk = own / "disk",
                                   .number = number,
                                   .private_directories = {inside},
                                   .binds = {{stage / "guest", inside / "guest"},
                                             {own / "facts", inside / "facts"},
                                             {stage / "volumes", inside / "volumes", Mode::writable},
                                             {cgroup_of(id), inside / "cgroup", Mode::writable},
                                             {console.device, "/dev/console", Mode::writable}},
                                   .init = {inside / "guest/boot"},
                                   .console = console.writer.get()};
    const pid_t first = NEAP_TRY(sandbox::boot(image_, {&machine, 1}))[0];
    running_[id] = {.first_process = first, .number = number};
    Reply reply;
    reply.descriptors.push_back(NEAP_TRY(sandbox::open_pidfd(first)));
    reply.descriptors.push_back(std::move(console.reader));
    reply.descriptors.push_back(std::move(console.writer));
    return reply;
  }

  // For a machine that has ended. Replies with its exit status.
  Result<Reply> reap(const std::string& id) {
    const Running ended = running_.extract(id).mapped();
    const Exit exit = wait_for(ended.first_process);
    sandbox::remove_links({&ended.number, 1});
    NEAP_TRY(remove_cgroup(cgroup_of(id)));
    return Reply{.text = std::to_string(exit.status)};
  }

  Path folder_;
  std::vector<sandbox::Layer> image_;
  std::map<std::string, Running> running_;
};

Result<Launcher> stage_image(sandbox::ImageSource& source) {
  const Path folder = stage / "images" / std::to_string(getpid());
  NEAP_TRY(checked(unshare(CLONE_NEWCGROUP), "make a cgroup namespace"));
  NEAP_TRY(sandbox::mount_new("cgroup2", folder / "cgroups"));
  // guest/first-boot gives the user the name that the image should have.
  return Launcher(folder, NEAP_TRY(source.stage(folder, "default-user")));
}

}  // namespace

Result<> run_launcher(pid_t host, const Path& image) {
  const bool privileged = sandbox::choose_id_map(sandbox::read_host_ids()).mode == sandbox::IdMode::shifted;
  auto source = NEAP_TRY(sandbox::ImageSource::open(image, privileged));
  source.map_owners(host);
  NEAP_TRY(write_in_place(NEAP_TRY(cgroup_of_cloud(host)) / "cgroup.procs", "0"));
  NEAP_TRY(sandbox::join_namespaces(NEAP_TRY(sandbox::open_pidfd(host)).get()));
  wait_for(NEAP_TRY(sandbox::fork_into(0, [&] {
    auto launcher = stage_image(source);
    launcher ? send_reply(Reply{}) : send_reply(Failure(launcher.error()));
    return launcher ? serve([&](Words words) { return launcher->answer(words); }) : 1;
  })));
  return {};
}

}  // namespace neap::fakecloud
