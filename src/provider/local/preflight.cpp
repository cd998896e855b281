#include "provider/local/preflight.h"

#include <algorithm>
#include <array>

#include "base/process.h"
#include "base/text.h"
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

}  // namespace

Result<> check_programs(const Path& image) {
  if (!path_exists(image / "etc/passwd") || !path_exists(image / "usr")) {
    return fail("bad_image", fmt::format("the image {} is not a root directory that can be read", image),
                "set Neap.Local.Image to a directory with etc and usr, such as debootstrap makes");
  }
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
  std::string settings;
  for (const auto& line : scheduling.settings) {
    // A file that it includes is on the nodes, and a line of several keys defines something that may need the rest.
    if (line.size() == 1 && !equal_ignoring_case(line[0].key, "Include"))
      settings += fmt::format("{}={}\n", line[0].key, slurm::quote_value(line[0].value));
  }
  if (settings.empty()) return {};
  Command command = NEAP_TRY(slurm::find_installation()).command("bin/scontrol", {"show", "hostnames", "a"});
  command.environment["SLURM_CONF"] = "/dev/stdin";
  const Output parsed = NEAP_TRY(run(command, 30s, "ClusterName=a\nSlurmctldHost=localhost\n" + settings));
  constexpr std::string_view complaint = "unrecognized key: ";
  const auto at = parsed.err.find(complaint);
  if (at == std::string::npos) return {};
  return fail("bad_slurm_configuration",
              fmt::format("this machine's Slurm has no setting {}",
                          lines_of(std::string_view(parsed.err).substr(at + complaint.size())).at(0)),
              "correct or remove it in CustomSlurmSettings");
}

}  // namespace neap::provider::local
