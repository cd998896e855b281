#include "agent/builder.h"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "agent/image_check.h"
#include "agent/kernel_watch.h"
#include "base/accounts.h"
#include "base/digest.h"
#include "base/dos_text.h"
#include "base/log.h"
#include "base/text.h"
#include "protocol/layout.h"
#include "provider/cloud/calls.h"
#include "provider/images.h"

namespace neap::agent {
namespace {

const Path builders_folder = "/var/lib/neap/builder";
const Path builders_state = builders_folder / "state.json";
const Path builders_log = Path(layout::logs) / "builder.log";
const Path boot_mark = Path(layout::runtime) / "builder-booted";

constexpr std::size_t longest_log = std::size_t{4} << 20;
constexpr std::size_t longest_output = std::size_t{64} << 10;
constexpr Duration between_uploads = 10s;

[[noreturn]] void stay_idle() {
  while (true) std::this_thread::sleep_for(1h);
}

// A new right takes a while to hold, and the network may still be coming up.
template <class Call>
auto patiently(const Call& call) {
  return provider::persist(
      call, [](const Error& error) { return !error.code.contains("NoSuch") && error.code != "not_found"; });
}

class Builder {
 public:
  Builder(const BootData& boot, provider::NodeEnvironment& environment, BuilderState state, Fd log_file)
      : boot_(boot), environment_(environment), state_(std::move(state)), log_(std::move(log_file)) {}

  // Returns when the machine is to be powered off.
  void run() {
    auto outcome = open();
    if (outcome) outcome = record_.is_check() ? check() : build();
    BuilderReport& report = state_.report;
    if (!outcome) report.errors.push_back(outcome.error());
    report.done = report.errors.empty();
    for (const Error& error : report.errors) say("error: " + error.cause);
    if (report.done) {
      say("done");
    } else {
      state_.last_boot = state_.boots;
      std::ignore = save();
      log_line(std::string(console_failure_mark) + encode(report.errors.front()));
    }
    sync();
    if (!machine_) return;
    upload_log();
    if (const auto told = patiently([&] { return tell(); }); !told) log("cannot report: {}", told.error().cause);
  }

 private:
  Result<> open() {
    machine_ = NEAP_TRY(patiently([&] { return provider::open_builder_machine(boot_); }));
    record_ = NEAP_TRY(decode<ImageRecord>(NEAP_TRY(fetch(store_key::image_record))));
    const bool is_mine = state_.report.token.empty() || state_.report.token == record_.token;
    if (is_mine && !record_.ended && !record_.deleting) {
      state_.report.token = record_.token;
      return {};
    }
    // The store's report and log are no longer its own.
    machine_.reset();
    return fail("abandoned", "this build has been given up");
  }

  Result<std::string> fetch(const std::string& key) {
    auto object = NEAP_TRY(patiently([&] { return machine_->store().get(key); }));
    if (!object) return fail("abandoned", fmt::format("{} is gone from the image's store", key), "build it again");
    return std::move(object->content);
  }

  Result<> save() const { return write_atomically(builders_state, encode(state_), {.mode = 0600, .durable = true}); }
  Result<> tell() { return machine_->store().put(store_key::builder_report, encode(state_.report)); }
  off_t log_size() const { return lseek(log_.get(), 0, SEEK_END); }
  Duration time_left() const { return state_.began + boot_.image_timeout - now(); }

  void say(std::string_view text) const {
    std::ignore = write_all(log_.get(), fmt::format("{} neap: {}\n", format_time(now()), text), "the log");
  }

  // A failure costs only news: the next upload has it all.
  void upload_log() {
    const off_t size = log_size();
    if (size != uploaded_ && machine_->store().put(store_key::builder_log, read_tail(log_, 0, size, longest_log)))
      uploaded_ = size;
  }

  void begin(const std::string& step) {
    say(step);
    state_.report.step = step;
    upload_log();
    std::ignore = tell();
  }

  void survey(std::string after, bool follows_boot) {
    // A container's kernel is its host's, whatever the image holds.
    const auto& latest = state_.surveys.emplace_back(
        survey_kernels(std::move(after), follows_boot && environment_.traits().has_own_boot_time));
    const KernelFacts& next = latest.next;
    if (state_.surveys.size() > 1 && (&latest - 1)->next == next) return;
    say(fmt::format(
        "the image boots the kernel {}, with {}", next.release,
        next.modules.empty() ? "no Lustre, EFA or NVIDIA module" : fmt::format("{}", fmt::join(next.modules, ", "))));
  }

  void describe_image(bool needs_slurm) {
    BuilderReport& report = state_.report;
    report.kernel = state_.surveys.back().next.release;
    report.modules = state_.surveys.back().next.modules;
    if (const auto found = inspect_image()) {
      report.slurm = text_of(found->version);
    } else if (needs_slurm) {
      report.errors.push_back(found.error());
    }
  }

  Result<> check() {
    begin("the check");
    survey("", true);
    describe_image(true);
    return check_against(record_, environment_, state_.report);
  }

  Result<> build() {
    const auto& steps = record_.recipe.steps;
    if (state_.is_in_step) {
      return fail(
          "step_failed", fmt::format("the builder restarted during {}", state_.report.step),
          fmt::format("a script that needs a reboot exits with status {}, and is then run again", reboot_status));
    }
    if (state_.boots < state_.awaited_boot) return reboot();
    if (state_.surveys.empty() || state_.awaited_boot != 0) survey(state_.report.step, true);
    state_.awaited_boot = 0;
    while (state_.step < std::ssize(steps)) {
      const BuildStep& step = steps[state_.step];
      if (step.digest.empty()) {
        begin(step.name);
        ++state_.step;
        return reboot();
      }
      if (!is_needless(step) && NEAP_TRY(take(step))) return reboot();
      ++state_.step;
      NEAP_TRY(save());
    }
    begin("the verification");
    state_.report.errors = lost_modules(state_.surveys);
    describe_image(record_.recipe.needs_slurm);
    if (!state_.report.errors.empty()) return {};
    NEAP_TRY(machine_->generalise());
    NEAP_TRY(remove_tree(layout::logs));
    return remove_tree(builders_folder.parent_path());
  }

  // Returns only if it cannot.
  Result<> reboot() {
    state_.awaited_boot = state_.boots + 1;
    NEAP_TRY(save());
    NEAP_TRY(machine_->reboot());
    stay_idle();
  }

  bool is_needless(const BuildStep& step) const {
    return step.provides == "slurm" ? inspect_image().has_value()
                                    : state_.surveys.back().next.modules.contains(step.provides);
  }

  // True if it asks for a reboot.
  Result<bool> take(const BuildStep& step) {
    begin(step.name);
    const Command command = NEAP_TRY(install(step));
    state_.is_in_step = true;
    NEAP_TRY(save());
    auto reboots = attempt(step, command);
    for (int attempts = 1; !reboots && attempts < step.attempts && time_left() > 0s; ++attempts) {
      say(reboots.error().cause + "; it is tried again");
      reboots = attempt(step, command);
    }
    state_.is_in_step = false;
    survey(step.name, false);
    if (reboots == false && !step.provides.empty() && !is_needless(step)) {
      reboots = step.provides == "slurm" ? Failure(inspect_image().error())
                                         : fail("step_failed",
                                                fmt::format("{} gave the kernel {} no {} module", step.name,
                                                            state_.surveys.back().next.release, step.provides),
                                                "keep the parent's kernel, or install the module with a script");
    }
    if (reboots || !step.may_fail || time_left() <= 0s) return reboots;
    say("warning: " + reboots.error().cause);
    state_.report.warnings.push_back(
        {"step_failed", reboots.error().cause, "the build went on without it; see its log"});
    return false;
  }

  Result<Command> install(const BuildStep& step) {
    std::string script = NEAP_TRY(fetch(store_key::script(step.digest)));
    if (sha256_hex(script) != step.digest)
      return fail("step_failed", fmt::format("the store's copy of {} has been changed", step.name), "build it again");
    if (!step.output.empty()) script = with_outputs(std::move(script), state_.outputs);
    script = without_dos_marks(std::move(script));
    const Path file = builders_folder / "step";
    NEAP_TRY(write_atomically(file, script, {.mode = 0700}));
    Command command{
        .argv = {file}, .environment = login_environment(NEAP_TRY(find_account("root"))), .directory = "/tmp"};
    if (!script.starts_with("#!") && !script.starts_with("\177ELF")) command.argv.insert(command.argv.begin(), "bash");
    command.environment["NEAP_IMAGE"] = record_.name.text();
    command.environment["NEAP_KERNEL"] = state_.surveys.back().next.release;
    return command;
  }

  Result<bool> attempt(const BuildStep& step, const Command& command) {
    const off_t first = log_size();
    const Path printed = builders_folder / "output";
    const Fd own_output = step.output.empty() ? Fd() : NEAP_TRY(open_file(printed, O_RDWR | O_CREAT | O_TRUNC, 0600));
    const auto child = spawn(command, {.out = own_output ? own_output.get() : log_.get(), .err = log_.get()});
    if (!child) {
      return fail("step_failed", fmt::format("{} cannot be started: {}", step.name, child.error().cause),
                  "check that the image has the interpreter on its first line");
    }
    const bool has_own_limit = step.timeout > 0s && step.timeout < time_left();
    const Exit exit = await(*child, Deadline(has_own_limit ? step.timeout : time_left()));
    if (own_output) {
      const std::string output = read_tail(own_output, 0, lseek(own_output.get(), 0, SEEK_END), longest_log);
      std::ignore = write_all(log_.get(), output, "the log");
      state_.outputs[step.output] = trim(output).substr(0, longest_output);
    }
    if (exit.succeeded() || exit.status == reboot_status) return exit.status == reboot_status;
    std::string evidence(last_lines(read_tail(log_, first, log_size(), 600), 5));
    evidence = evidence.empty() ? "it printed nothing" : "its output ends with: " + evidence;
    std::string see = fmt::format("neap image logs {} shows all that it printed", record_.name);
    if (boot_.provider == ProviderKind::local && !record_.recipe.shares_host_network)
      see += "; a local builder has no network without Neap.Local.HostNetwork";
    if (!exit.timed_out)
      return fail("step_failed", fmt::format("{} exited with status {}; {}", step.name, exit.status, evidence),
                  "mend it; " + see);
    return fail(
        "build_timeout",
        fmt::format("{} was still running after {} timeout of {}; {}", step.name, has_own_limit ? "its" : "the build's",
                    format_duration(has_own_limit ? step.timeout : boot_.image_timeout), evidence),
        fmt::format("mend it, or raise {}; {}", has_own_limit ? "its timeoutSeconds" : "Neap.Timeout", see));
  }

  Exit await(pid_t child, const Deadline& deadline) {
    std::optional<Exit> exit;
    while (!wait_until([&] { return (exit = poll_exit(child)).has_value(); },
                       Deadline(std::min(between_uploads, deadline.left())))) {
      if (deadline.passed()) return kill_for_timeout(child);
      upload_log();
    }
    return *exit;
  }

  const BootData& boot_;
  provider::NodeEnvironment& environment_;
  std::unique_ptr<provider::BuilderMachine> machine_;
  ImageRecord record_;
  BuilderState state_;
  Fd log_;
  off_t uploaded_ = 0;
};

Result<BuilderState> count_boot() {
  NEAP_TRY(make_directory(builders_folder, 0700));
  BuilderState state = NEAP_TRY(read_document<BuilderState>(builders_state)).value_or(BuilderState{.began = now()});
  if (path_exists(boot_mark)) return state;
  ++state.boots;
  NEAP_TRY(write_atomically(builders_state, encode(state), {.mode = 0600}));
  NEAP_TRY(write_atomically(boot_mark, ""));
  return state;
}

[[noreturn]] void power_off_for_good(provider::NodeEnvironment& environment) {
  while (true) {
    if (const auto off = environment.power_off(); !off) log("{}", off.error().cause);
    std::this_thread::sleep_for(1min);
  }
}

}  // namespace

Result<> run_builder(const BootData& boot) {
  const auto environment = NEAP_TRY(provider::open_node_environment(boot));
  auto state = count_boot();
  auto log_file = open_file(builders_log, O_RDWR | O_CREAT | O_APPEND, 0600);
  if (!state || !log_file) {
    log_line(std::string(console_failure_mark) + encode(state ? log_file.error() : state.error()));
    power_off_for_good(*environment);
  }
  // Someone has started a failed builder again, to look at it.
  if (state->last_boot != 0 && state->last_boot != state->boots) stay_idle();
  if (state->last_boot == 0) {
    // Whatever may hang below, such as the store.
    std::thread([&environment, end = state->began + boot.image_timeout + provider::last_words] {
      std::this_thread::sleep_until(end);
      power_off_for_good(*environment);
    }).detach();
    Builder(boot, *environment, *std::move(state), *std::move(log_file)).run();
  }
  power_off_for_good(*environment);
}

}  // namespace neap::agent
