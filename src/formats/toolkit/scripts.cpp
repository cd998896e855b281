#include "formats/toolkit/scripts.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/dos_text.h"
#include "base/text.h"
#include "formats/spelling.h"
#include "formats/toolkit/blueprint.h"
#include "formats/toolkit/gcp/installers.h"

namespace neap::formats::toolkit {
namespace {

constexpr std::string_view prelude = "#!/bin/bash\nset -e\n";
constexpr std::string_view runner_types[] = {"shell", "data", "ansible-local"};

// None if it is not to be had, which is reported.
std::optional<std::string> content_of(const Fields& item, const Workshop& workshop) {
  if (item.has("content") == item.has("source")) {
    workshop.report.error(item.value().position(),
                          {item.has("source") ? "conflicting_keys" : "missing_key",
                           fmt::format("{} has {}", item.label(),
                                       item.has("source") ? "both content and source" : "neither content nor source"),
                           "give it exactly one of the two"});
    return std::nullopt;
  }
  if (workshop.extras.skip_scripts) return "";
  auto content = item.text("content");
  if (const auto source = item.text("source")) {
    auto read = workshop.extras.read_file(*source);
    if (read) {
      content = *std::move(read);
    } else {
      workshop.report.warning(item.position("source"), {"missing_script", read.error().cause,
                                                        "give the file's path from the folder of the blueprint"});
    }
  }
  // Quoting can make it several times longer.
  if (content && !workshop.evaluator.spend(4 * content->size(), item.value().position())) return std::nullopt;
  return content;
}

std::string run_commands(const Fields& runner, std::string_view type, const Workshop& workshop) {
  if (type == "data" || workshop.extras.skip_scripts) return {};
  const std::string arguments = fmt::format("arguments={}\n", shell_quote(runner.text("args").value_or("")));
  if (type == "shell") return arguments + "chmod u+x \"$file\"\n\"$file\" $arguments\n";
  return arguments +
         "ansible-playbook --connection=local --inventory=localhost, --limit localhost \"$file\" $arguments\n";
}

std::string runner_commands(const Fields& runner, std::set<std::string>& destinations, const Workshop& workshop) {
  runner.expect_only({"type", "destination", "content", "source", "args"});
  const auto type = runner.required_text("type");
  const auto destination = runner.required_text("destination");
  auto content = content_of(runner, workshop);
  if (content && type == "shell") content = without_dos_marks(*content);
  if (type && std::ranges::count(runner_types, *type) == 0) {
    runner.refuse("type", "bad_value", "which is not among its choices",
                  suggestion(*type, runner_types, "write shell, data or ansible-local"));
  } else if (destination &&
             (destination->empty() || destination->ends_with('/') || has_control_character(*destination))) {
    runner.refuse("destination", "bad_value", "which does not name a file", "write a file's name or its whole path");
  } else if (destination && !destinations.insert(*destination).second) {
    runner.refuse("destination", "duplicate_name", "as is an earlier runner's", "give each runner its own");
  } else if (type && destination && content) {
    return fmt::format("echo {}\n{}{}", shell_quote("runner " + *destination), write_file(*destination, *content),
                       run_commands(runner, *type, workshop));
  }
  return {};
}

// The directory without the disks, so that what follows can use it.
std::string local_ssd_commands(const Fields& disks) {
  disks.expect_only({"fs_type", "mountpoint", "permissions"});
  const std::string path = disks.text("mountpoint").value_or("");
  if (path.empty()) return {};
  return fmt::format("mkdir -p -- {0}\nchmod -- {1} {0}\n", shell_quote(path),
                     shell_quote(disks.text("permissions").value_or("0755")));
}

struct Hook {
  std::string_view name;
  std::string_view slurm_key;
  bool has_external_scripts = false;
};

constexpr Hook hooks[] = {{"prolog", "Prolog", true},
                          {"epilog", "Epilog", true},
                          {"task_prolog", "TaskProlog"},
                          {"task_epilog", "TaskEpilog"}};

// Slurm fails a job whose pattern matches no prolog, and takes no pattern for a task's.
std::string dispatcher(const Hook& hook, bool is_external) {
  std::string patterns = fmt::format("/slurm/custom_scripts/{}.d/*", hook.name);
  if (is_external)
    patterns += fmt::format(R"( /opt/apps/adm/slurm/{{,partition-"$SLURM_JOB_PARTITION"-}}{0}_slurmd.d/*.{0}_slurmd)",
                            hook.name);
  return fmt::format(
      "{}export PATH=${{PATH:-/usr/local/bin:/usr/bin:/bin}}\nfor script in {}; do\n  [ ! -x \"$script\" ] || "
      "\"$script\"\ndone\n",
      prelude, patterns);
}

std::string write_program(std::string_view path, std::string_view content, std::string_view mode = "755") {
  return write_file(path, without_dos_marks(std::string(content))) + fmt::format("chmod {} \"$file\"\n", mode);
}

}  // namespace

// Bytes that a script cannot hold, or that the agent would drop from one, are escaped.
std::string write_file(std::string_view path, std::string_view content) {
  std::string escaped;
  for (const char c : content) {
    escaped += c == '\\' ? "\\\\" : c == '\0' ? "\\0000" : c == '\r' ? "\\r" : std::string_view(&c, 1);
  }
  return fmt::format("file={}{}\nmkdir -p \"${{file%/*}}/\"\nprintf %b {} >\"$file\"\n",
                     path.starts_with('/') ? "" : "$PWD/", shell_quote(path), shell_quote(escaped));
}

std::string script_of_runners(const Fields& inputs, const Workshop& workshop) {
  std::string script = fmt::format("{}set -f\ncd \"$(mktemp -d)\"\n", prelude);
  const std::string directory = local_ssd_commands(inputs.section("local_ssd_filesystem"));
  script += workshop.gcp != nullptr ? installer_commands(inputs, directory) : directory;
  const bool has_ansible = workshop.extras.skip_scripts || (workshop.gcp != nullptr && installs_ansible(inputs));
  std::set<std::string> destinations;
  for (const Fields& runner : inputs.records("runners")) {
    script += runner_commands(runner, destinations, workshop);
    if (has_ansible || runner.value()["type"].text() != "ansible-local") continue;
    workshop.report.warning(
        runner.position("type"),
        {"needs_ansible", fmt::format("{} is a playbook, and neap does not install Ansible", runner.label()),
         "use an image that has ansible-playbook, or pass --skip-scripts"});
  }
  return script;
}

// /home is what all nodes share on every provider.
std::string mount_commands(std::string_view storage, std::string_view path) {
  const std::string directory = shell_quote(fmt::format("/home/.neap/storage/{}-{}", storage, short_digest(path)));
  return fmt::format("mountpoint -q -- {0} || {{ mkdir -p -- {1} {0} && mount --bind -- {1} {0}; }} || exit\n",
                     shell_quote(path), directory);
}

std::string startup_script(std::string_view file, std::string_view content, int timeout_seconds) {
  return fmt::format(R"({0}{1}timeout --foreground {2} bash -c '"$0"' "$file" && exit
status=$?
[ $status != 124 ] || echo "it did not end within its startup_scripts_timeout of {2} s"
exit $status
)",
                     prelude, write_program(fmt::format("/slurm/custom_scripts/{}", file), content, "700"),
                     timeout_seconds);
}

JobHooks job_hooks(const Fields& controller, const Workshop& workshop) {
  JobHooks made;
  const bool has_external = controller.flag("enable_external_prolog_epilog").value_or(false);
  for (const Hook& hook : hooks) {
    const auto scripts = controller.records(fmt::format("{}_scripts", hook.name));
    const bool is_external = has_external && hook.has_external_scripts;
    if (scripts.empty() && !is_external) continue;
    for (const Fields& script : scripts) {
      const auto name = script.required_text("filename");
      const auto content = content_of(script, workshop);
      if (name && (name->empty() || name->contains('/') || has_control_character(*name))) {
        script.refuse("filename", "bad_value", "which does not name a file", "write a name without a folder");
      } else if (name && content) {
        made.installer += write_program(fmt::format("/slurm/custom_scripts/{}.d/{}", hook.name, *name), *content);
      }
    }
    const std::string program = fmt::format("/slurm/scripts/run-{}", hook.name);
    made.installer += write_program(program, dispatcher(hook, is_external));
    if (!workshop.extras.skip_scripts) made.settings.push_back({{std::string(hook.slurm_key), program}});
  }
  if (!made.installer.empty()) made.installer.insert(0, prelude);
  return made;
}

}  // namespace neap::formats::toolkit
