#include "agent/kernel_watch.h"

#include <algorithm>
#include <cstring>

#include "base/process.h"
#include "base/text.h"
#include "provider/checks/kernel_modules.h"

namespace neap::agent {
namespace {

struct GuardedModule {
  const char* name;
  std::string_view package;
};

constexpr GuardedModule guarded_modules[] = {
    {"lustre", "the Lustre client"}, {"efa", "the EFA driver"}, {"nvidia", "the NVIDIA driver"}};

constexpr std::string_view kernel_file = "vmlinuz-";

// Red Hat's boot loader says which. Debian's takes the newest in /boot, where a removed kernel may have left its
// directory of modules behind.
std::string kernel_to_boot(const std::vector<std::string>& installed) {
  const std::string named = output_of({.argv = {"grubby", "--default-kernel"}}, 1min).value_or("");
  if (const auto at = named.rfind(kernel_file); at != std::string::npos)
    return std::string(trim(std::string_view(named).substr(at + kernel_file.size())));
  std::vector<std::string> bootable = installed;
  std::erase_if(bootable,
                [](const std::string& each) { return !path_exists(fmt::format("/boot/{}{}", kernel_file, each)); });
  if (bootable.empty()) bootable = installed;
  return bootable.empty() ? provider::running_kernel() : std::ranges::max(bootable, is_older_release);
}

using KernelOf = KernelFacts KernelSurvey::*;

// A step that installs a kernel is to blame even if only a later reboot shows that the image boots it.
const KernelSurvey& first_with(std::span<const KernelSurvey> surveys, const std::string& release,
                               const KernelSurvey& otherwise) {
  const auto found = std::ranges::find_if(
      surveys, [&](const KernelSurvey& survey) { return std::ranges::count(survey.installed, release) > 0; });
  return found == surveys.begin() || found == surveys.end() ? otherwise : *found;
}

std::optional<Error> loss_of(const GuardedModule& module, std::span<const KernelSurvey> surveys, KernelOf kernel) {
  const auto has_it = [&](const KernelSurvey& survey) { return (survey.*kernel).modules.contains(module.name); };
  const auto last_with = std::find_if(surveys.rbegin(), surveys.rend(), has_it);
  if (last_with == surveys.rbegin() || last_with == surveys.rend()) return std::nullopt;
  const std::string& before = ((*last_with).*kernel).release;
  const KernelSurvey& losing = *last_with.base();
  const std::string& after = (losing.*kernel).release;
  const std::string had =
      has_it(surveys.front()) ? "the parent had" : std::ranges::find_if(surveys, has_it)->after + " had brought";
  if (before == after) {
    return Error{"lost_kernel_module",
                 fmt::format("{} took from the kernel {} the {} module that {}", losing.after, after, module.name, had),
                 fmt::format("make it keep {}, or install that again in a later script", module.package)};
  }
  return Error{
      "lost_kernel_module",
      fmt::format("{} changed the kernel from {} to {}, which lacks the {} module that {}",
                  first_with(surveys, after, losing).after, before, after, module.name, had),
      fmt::format("keep the kernel (for UpdateOsPackages, with DevSettings.DisableKernelUpdate), or install {} "
                  "for {} in a later script",
                  module.package, (surveys.back().*kernel).release)};
}

}  // namespace

bool is_older_release(std::string_view a, std::string_view b) {
  return strverscmp(std::string(a).c_str(), std::string(b).c_str()) < 0;
}

KernelSurvey survey_kernels(std::string after, bool has_just_booted) {
  KernelSurvey survey{.after = std::move(after),
                      .running = {.release = provider::running_kernel()},
                      .installed = provider::installed_kernels()};
  survey.next.release = has_just_booted ? survey.running.release : kernel_to_boot(survey.installed);
  for (const GuardedModule& module : guarded_modules) {
    if (provider::running_kernel_has(module.name)) survey.running.modules.insert(module.name);
    if (provider::kernel_has(survey.next.release, module.name)) survey.next.modules.insert(module.name);
  }
  return survey;
}

std::vector<Error> lost_modules(std::span<const KernelSurvey> surveys) {
  std::vector<Error> errors;
  for (const GuardedModule& module : guarded_modules) {
    // They differ in the end only in a container, whose running kernel is its host's.
    auto loss = loss_of(module, surveys, &KernelSurvey::next);
    if (!loss) loss = loss_of(module, surveys, &KernelSurvey::running);
    if (loss) errors.push_back(*std::move(loss));
  }
  return errors;
}

}  // namespace neap::agent
