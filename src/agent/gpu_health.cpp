#include "agent/gpu_health.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "protocol/layout.h"
#include "slurm/commands.h"
#include "slurm/prologs.h"

namespace neap::agent {
namespace {

const Path prolog_folder = Path(layout::runtime) / "job-prolog";
const Path users_prologs = prolog_folder / "programs";
// Each of these two exists only if it applies. The first holds their number.
const Path gpus_to_check = prolog_folder / "gpus";
const Path holds_failed_jobs = prolog_folder / "holds";
const Path defect_file = prolog_folder / "defect.json";

constexpr Duration longest_query = 1min;
constexpr Duration longest_diagnosis = 15min;
constexpr Duration longest_wait_for_the_drain = 10s;
// Where every new node fails, one job would launch machines for ever.
constexpr int most_requeues = 4;

std::string one_line(std::string_view text) {
  std::string line = fmt::format("{}", fmt::join(words_of(text), " "));
  return line.substr(0, 300);
}

std::optional<std::string> diagnose(const std::string& gpus) {
  if (gpus.empty() || !find_program("dcgmi")) return std::nullopt;
  // It refuses if one runs already.
  if (find_program("nv-hostengine")) std::ignore = run({.argv = {"nv-hostengine"}}, longest_query);
  const auto diagnosis = run({.argv = {"dcgmi", "diag", "-r", "2", "-i", gpus}}, longest_diagnosis);
  return diagnosis ? fault_in_diagnosis(*diagnosis) : std::nullopt;
}

// DCGM loads the GPUs, so it gets only the job's own.
std::optional<std::string> check_gpus() {
  const auto gpus = parse_integer(read_file(gpus_to_check).value_or(""));
  // A sandbox has neither GPUs nor a driver.
  if (!gpus || (!find_program("nvidia-smi") && !path_exists("/dev/nvidia0"))) return std::nullopt;
  const auto listing =
      run({.argv = {"nvidia-smi", "--query-gpu=index,ecc.errors.uncorrected.volatile.total", "--format=csv,noheader"}},
          longest_query);
  if (!listing) return listing.error().cause;
  if (auto fault = fault_in_listing(*listing, static_cast<int>(*gpus))) return fault;
  return diagnose(environment_variable("SLURM_JOB_GPUS").value_or(""));
}

// The controller must see the job on the node, to spare it Slurm's delay after the requeue.
void await_drain() {
  const auto slurm = slurm::find_installation();
  const NodeName node(environment_variable("SLURMD_NODENAME").value_or(""));
  const auto is_drained = [&] {
    const auto state = slurm ? slurm::read_node_state(*slurm, node) : Failure(slurm.error());
    return !state || state->is_withheld();
  };
  wait_until(is_drained, Deadline(longest_wait_for_the_drain), 500ms, 200ms);
}

bool hold_if_requeued_too_often(const std::string& job) {
  const auto slurm = slurm::find_installation();
  const auto jobs = slurm ? slurm::read_jobs(*slurm, {"--jobs=" + job}) : Failure(slurm.error());
  if (!jobs) return false;
  // The id of an array's last task names the whole array too.
  const auto found = std::ranges::find(*jobs, slurm::JobId(job), &slurm::Job::id);
  return found != jobs->end() && found->can_be_requeued && found->restarts >= most_requeues &&
         output_of(slurm->command("bin/scontrol", {"hold", found->label}), longest_query);
}

Error defect_before(const std::string& job, const std::string& fault, bool is_held) {
  const std::string cause = fmt::format("its GPU check failed before job {}: {}", job, fault);
  if (is_held) {
    return {"node_gpu_failed",
            fmt::format("{}; that job is held, as it was requeued {} times or more", cause, most_requeues),
            fmt::format("check the image's NVIDIA driver and DCGM, then as root run scontrol release {}", job)};
  }
  return {"node_gpu_failed", cause,
          "nothing: it is replaced when its other jobs end, and a batch job is requeued. If new nodes fail too, check "
          "the image's NVIDIA driver"};
}

bool asks_for_no_hold(const Scheduling& scheduling, std::string_view site_settings) {
  constexpr auto option = "nohold_on_prolog_fail";
  return site_settings.contains(option) || scheduling.included.content.contains(option) ||
         std::ranges::any_of(scheduling.settings, [](const SlurmSettings& line) {
           return std::ranges::any_of(line, [](const SlurmSetting& each) { return each.value.contains(option); });
         });
}

}  // namespace

std::optional<std::string> fault_in_listing(const Output& listing, int gpus) {
  if (listing.exit.timed_out) return "nvidia-smi hangs";
  if (!listing.exit.succeeded())
    return fmt::format("nvidia-smi exits with status {}: {}", listing.exit.status, one_line(listing.out + listing.err));
  int listed = 0;
  for (const auto line : lines_of(listing.out)) {
    const auto fields = split(line, ',');
    if (fields.size() != 2 || !parse_integer(trim(fields[0]))) continue;
    ++listed;
    // One without ECC has "[N/A]".
    if (const auto errors = parse_integer(trim(fields[1])); errors > 0)
      return fmt::format("GPU {} has had {}", trim(fields[0]), counted(*errors, "uncorrected memory error"));
    if (fields[1].contains("reset") || fields[1].contains("lost"))
      return fmt::format("nvidia-smi says of GPU {}: {}", trim(fields[0]), trim(fields[1]));
  }
  if (listed < gpus) return fmt::format("nvidia-smi finds {} of its {}", listed, counted(gpus, "GPU"));
  return std::nullopt;
}

std::optional<std::string> fault_in_diagnosis(const Output& diagnosis) {
  if (diagnosis.exit.timed_out) return "dcgmi diag hangs";
  for (const auto line : lines_of(diagnosis.out)) {
    const auto cells = split(line, '|');
    if (cells.size() > 2 && trim(cells[2]).starts_with("Fail"))
      return fmt::format("dcgmi diag fails its test {} ({})", one_line(cells[1]), one_line(cells[2]));
  }
  return std::nullopt;
}

Result<> install_job_prolog(const Boot& boot) {
  const NodeConfig& config = boot.config();
  const Scheduling& scheduling = config.scheduling;
  if (config.role != Role::compute) return {};
  if (scheduling.gpu_checks.empty()) return remove_tree(gpus_to_check);
  const std::string& site_settings = boot.assignment.site_settings;
  NEAP_TRY(make_directory(prolog_folder));
  const auto programs = slurm::user_job_prologs(scheduling, site_settings, boot.slurm_version);
  NEAP_TRY(write_atomically(users_prologs, fmt::format("{}\n", fmt::join(programs, "\n"))));
  const bool is_checked = config.shape.gpus > 0 && std::ranges::count(scheduling.gpu_checks, config.group.text()) > 0;
  NEAP_TRY(is_checked ? write_atomically(gpus_to_check, std::to_string(config.shape.gpus))
                      : remove_tree(gpus_to_check));
  NEAP_TRY(asks_for_no_hold(scheduling, site_settings) ? remove_tree(holds_failed_jobs)
                                                       : write_atomically(holds_failed_jobs, ""));
  return make_symlink(Path(layout::program).filename(), slurm::job_prolog_hook);
}

std::optional<Defect> found_defect() { return read_document<Defect>(defect_file).value_or(std::nullopt); }

int run_job_prolog() {
  const std::string job = environment_variable("SLURM_JOB_ID").value_or("");
  if (const auto fault = found_defect() ? std::nullopt : check_gpus()) {
    const Defect defect{.cause = defect_before(job, *fault, hold_if_requeued_too_often(job)), .job = job};
    log("{}", defect.cause.cause);
    if (!write_atomically(defect_file, encode(defect))) return 1;
  }
  if (found_defect()) {
    await_drain();
    return 1;
  }
  const int status = slurm::run_prologs_in(users_prologs);
  // Slurm would hold it, but for the option with which a failed check only requeues.
  if (const auto slurm = slurm::find_installation(); status != 0 && slurm && path_exists(holds_failed_jobs))
    std::ignore = run(slurm->command("bin/scontrol", {"hold", job}), longest_query);
  return status;
}

}  // namespace neap::agent
