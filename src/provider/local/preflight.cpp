#include "provider/local/preflight.h"

#include <algorithm>
#include <array>

#include "base/process.h"
#include "base/text.h"
#include "sandbox/image.h"
#include "slurm/config.h"
#include "slurm/installation.h"

namespace neap::provider::local {
namespace {

struct Need {
  std::string_view program;
  std::string_view debian_packages;
  std::string_view red_hat_packages;
};

constexpr Need slurm_need{"Slurm", "slurmctld slurmd slurm-client", "slurm slurm-slurmctld slurm-slurmd"};
constexpr Need ip_need{"ip", "iproute2", "iproute"};
constexpr std::array node_needs{Need{"munged", "munge", "munge"}, Need{"sshd", "openssh-server", "openssh-server"},
                                Need{"ssh-keygen", "openssh-client", "openssh-clients"}, Need{"bash", "bash", "bash"}};

bool has_program(const Path& root, std::string_view program) {
  return std::ranges::any_of(split(system_path, ':'), [&](const Path& directory) {
    return path_exists(root / directory.relative_path() / program);
  });
}

Failure missing(const Path& root, const std::vector<Need>& needs) {
  const bool red_hat = has_program(root, "dnf") && !has_program(root, "apt-get");
  std::vector<std::string_view> programs;
  std::vector<std::string_view> packages;
  for (const auto& need : needs) {
    programs.push_back(need.program);
    packages.push_back(red_hat ? need.red_hat_packages : need.debian_packages);
  }
  const bool host = root == "/";
  return fail(
      "missing_program",
      fmt::format("{} lacks {}", host ? "this machine" : fmt::format("the image {}", root), fmt::join(programs, ", ")),
      fmt::format("sudo {}{} install {}", host ? "" : fmt::format("chroot {} ", shell_quote(root.native())),
                  red_hat ? "dnf" : "apt-get", fmt::join(packages, " ")));
}

// The user's own settings, under the key that starts their line. Those of the whole cluster have none.
std::map<std::string, SlurmSettings> settings_by_subject(const Scheduling& scheduling) {
  constexpr std::string_view subjects[] = {"NodeName", "PartitionName", "NodeSet", "DownNodes", "FrontendName"};
  std::map<std::string, SlurmSettings> all;
  const auto add = [&](std::string_view subject, std::span<const SlurmSetting> settings) {
    for (const SlurmSetting& setting : settings) {
      // A file that it includes is on the nodes.
      if (subject.empty() && equal_ignoring_case(setting.key, "Include")) continue;
      SlurmSettings& known = all[std::string(subject)];
      if (std::ranges::count(known, setting.key, &SlurmSetting::key) == 0) known.push_back(setting);
    }
  };
  for (const std::span<const SlurmSetting> line : scheduling.settings) {
    const auto* const subject = std::ranges::find_if(
        subjects, [&](std::string_view key) { return !line.empty() && equal_ignoring_case(key, line[0].key); });
    if (subject == std::end(subjects)) {
      add("", line);
    } else {
      add(*subject, line.subspan(1));
    }
  }
  for (const Partition& partition : scheduling.partitions) {
    add("PartitionName", partition.settings);
    for (const Nodeset& nodeset : partition.nodesets) add("NodeName", nodeset.settings);
  }
  return all;
}

// Each gets a line of its own, because Slurm gives up on a line at its first fault.
Result<std::vector<std::string>> unknown_keys(std::string_view subject, const SlurmSettings& settings) {
  std::string text = "ClusterName=a\nSlurmctldHost=localhost\n";
  for (const auto& [key, value] : settings) {
    if (!subject.empty()) text += fmt::format("{}=n{} ", subject, text.size());
    text += fmt::format("{}={}\n", key, slurm::quote_value(value));
  }
  Command command = NEAP_TRY(slurm::find_installation()).command("bin/scontrol", {"show", "hostnames", "a"});
  command.environment["SLURM_CONF"] = "/dev/stdin";
  const Output parsed = NEAP_TRY(run(command, 30s, text));
  constexpr std::string_view complaint = "unrecognized key: ";
  std::vector<std::string> keys;
  for (const auto line : lines_of(parsed.err)) {
    if (const auto at = line.find(complaint); at != std::string_view::npos)
      keys.emplace_back(line.substr(at + complaint.size()));
  }
  return keys;
}

}  // namespace

Result<> check_root(const Path& image) {
  const Path root = sandbox::base_of(image);
  if (path_exists(root / "etc/passwd") && path_exists(root / "usr")) return {};
  return fail("bad_image", fmt::format("the image {} is not a root directory that can be read", root),
              "name an image that neap has built, or a directory with etc and usr, such as debootstrap makes");
}

Result<> check_programs(const Path& image) {
  NEAP_TRY(check_root(image));
  // Only a boot shows what its layers add up to, and its build has had one.
  if (sandbox::base_of(image) != image) return find_program("ip") ? Result<>{} : missing("/", {ip_need});
  std::vector<Need> lacking;
  if (!slurm::find_installation(image)) lacking.push_back(slurm_need);
  for (const auto& need : node_needs) {
    if (!has_program(image, need.program)) lacking.push_back(need);
  }
  const bool has_ip = find_program("ip").has_value();
  if (!has_ip && image == "/") lacking.push_back(ip_need);
  if (!lacking.empty()) return missing(image, lacking);
  return has_ip ? Result<>{} : missing("/", {ip_need});
}

Result<> check_slurm_keys(const Scheduling& scheduling) {
  std::vector<std::string> lacking;
  for (const auto& [subject, settings] : settings_by_subject(scheduling)) {
    const std::vector<std::string> keys = NEAP_TRY(unknown_keys(subject, settings));
    if (keys.empty()) continue;
    const std::string where = subject.empty() ? "" : fmt::format(" for a {} line", subject);
    lacking.push_back(fmt::format("{}{}", fmt::join(keys, " or "), where));
  }
  if (lacking.empty()) return {};
  return fail("bad_slurm_configuration",
              fmt::format("this machine's Slurm has no setting {}", fmt::join(lacking, ", and no ")),
              "correct or remove it in CustomSlurmSettings, or in a blueprint's partition_conf or node_conf");
}

}  // namespace neap::provider::local
