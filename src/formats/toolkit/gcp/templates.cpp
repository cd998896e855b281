#include "formats/toolkit/gcp/templates.h"

#include <algorithm>

#include "base/text.h"
#include "formats/slurm_keys.h"
#include "formats/spelling.h"
#include "formats/yaml/encoding.h"

namespace neap::formats::toolkit {
namespace {

constexpr auto input = "slurm_conf_tpl";

// A blueprint finds these only inside a copy of the Toolkit, so neap knows how each differs from the usual one.
constexpr std::pair<std::string_view, std::string_view> shipped[] = {
    {"long-prolog-slurm.conf.tpl",
     "MessageTimeout=600\nBatchStartTimeout=600\nPrologEpilogTimeout=600\nPrologFlags=Contain\nAuthInfo=cred_expire="
     "600"},
    {"htc-slurm.conf.tpl",
     "MaxArraySize=10001\nMaxJobCount=500000\nMinJobAge=60\nSlurmctldDebug=error\nSlurmdDebug=error"}};

// The usual template has these for the Toolkit's own paths, cgroups and accounting, which neap arranges itself.
constexpr std::string_view plumbing =
    "MaxNodeCount SlurmctldPidFile SlurmdPidFile AccountingStoreFlags=job_comment "
    "JobAcctGatherType=jobacct_gather/cgroup ProctrackType=proctrack/cgroup TaskPlugin=task/affinity,task/cgroup";

bool is_among(std::string_view key, std::string_view names) {
  return std::ranges::any_of(words_of(names), [&](std::string_view name) { return equal_ignoring_case(key, name); });
}

SlurmSettings settings_in(std::string_view text, const Fields& controller) {
  constexpr std::size_t most_settings = 300;
  SlurmSettings settings;
  bool is_generated = false;
  for (const auto whole : lines_of(text)) {
    if (whole.contains("DO NOT MODIFY SECTION")) is_generated = whole.contains("BELOW");
    const auto line = trim(whole.substr(0, whole.find('#')));
    const auto key = trim(line.substr(0, line.find('=')));
    if (is_generated || line.empty() || is_among(key, plumbing) || is_among(line, plumbing)) continue;
    const auto value = line.contains('=') ? trim(line.substr(line.find('=') + 1)) : "";
    if (!is_word(key, "_") || !is_word(value, "_-+=,.:/@%*") || is_among(key, global_keys_of_neap) ||
        is_among(key, "AccountingStorageType AccountingStorageHost AccountingStoragePort AccountingStoragePass") ||
        settings.size() >= most_settings) {
      controller.unsupported(input, fmt::format("neap cannot take over its line '{}'", excerpt(line)),
                             "remove the line");
      if (settings.size() >= most_settings || controller.report().is_full()) break;
      continue;
    }
    check_slurm_key(SlurmLine::global, key, controller.position(input), controller.report());
    std::erase_if(settings, [&](const SlurmSetting& earlier) { return equal_ignoring_case(earlier.key, key); });
    settings.push_back({std::string(key), std::string(value)});
  }
  return settings;
}

}  // namespace

bool is_shipped_template(std::string_view path, std::string_view name) {
  return path.contains("modules/scheduler/schedmd-slurm-gcp-") &&
         path.ends_with(fmt::format("-controller/etc/{}", name));
}

SlurmSettings template_settings(const Fields& controller, const Extras& extras) {
  const std::string path = controller.text(input).value_or("");
  if (path.empty()) return {};
  const auto text = extras.read_file(path);
  if (text) return settings_in(yaml::to_utf8(*text), controller);
  for (const auto& [name, differences] : shipped) {
    if (is_shipped_template(path, name)) return settings_in(differences, controller);
  }
  controller.report().warning(controller.position(input), {"missing_script", text.error().cause,
                                                           "give the file's path from the folder of the blueprint"});
  return {};
}

}  // namespace neap::formats::toolkit
