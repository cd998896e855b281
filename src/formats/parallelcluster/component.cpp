// An EC2 Image Builder component's document becomes shell scripts, one for each of its steps.

#include <algorithm>

#include "base/text.h"
#include "formats/image_file.h"
#include "formats/yaml/parse.h"
#include "formats/yaml/scalars.h"

namespace neap::formats {
namespace {

// An action whose inputs are a list of maps. Its commands run for each, with the inputs as variables.
struct ListAction {
  std::string_view name;
  std::string_view required;
  std::string_view optional;
  std::string_view commands;
};

constexpr std::string_view action_helpers = R"sh(set -eu
is_on() { [[ ${1,,} =~ ^(true|yes|on)$ ]]; }
own() { chown "${owner:-}${group:+:$group}" -- "$path"; [[ -z ${permissions:-} ]] || chmod "$permissions" -- "$path"; }
)sh";

constexpr ListAction list_actions[] = {
    {"CreateFile", "path", "content owner group permissions overwrite",
     R"sh(is_on "${overwrite:-true}" || [[ ! -e $path ]]; mkdir -p -- "$(dirname -- "$path")"; printf %s "${content:-}" >"$path"; own)sh"},
    {"AppendFile", "path content", "", R"sh([[ -e $path ]]; printf %s "$content" >>"$path")sh"},
    {"CreateFolder", "path", "owner group permissions", R"sh(mkdir -p -- "$path"; own)sh"},
    {"CreateSymlink", "path target", "force",
     R"sh(! is_on "${force:-}" || rm -f -- "$path"; ln -sT -- "$target" "$path")sh"},
    {"DeleteFile", "path", "", R"sh(IFS=; rm -f -- $path)sh"},
    {"DeleteFolder", "path", "force",
     R"sh(if is_on "${force:-}"; then rm -rf -- "$path"; elif [[ -e $path ]]; then rmdir -- "$path"; fi)sh"},
    {"SetFilePermissions", "path permissions", "", R"sh(chmod "$permissions" -- "$path")sh"},
    {"SetFileOwner", "path owner", "group", "own"},
    {"WebDownload", "source destination", "checksum algorithm",
     R"sh([[ $destination != */ ]] || destination+=${source##*/}
curl --fail --silent --show-error --location --retry 3 --create-dirs --output "$destination" --url "$source"
[[ -z ${checksum:-} ]] || "${algorithm,,}sum" --check <<<"$checksum  $destination")sh"},
    {"S3Download", "source destination", "",
     R"sh(aws s3 cp $([[ $source != *'*' ]] || echo --recursive) "${source%'*'}" "$destination")sh"},
};

constexpr std::string_view update_system = R"sh(set -e
if command -v apt-get >/dev/null; then
  apt-get -y -o DPkg::Lock::Timeout=600 update
  DEBIAN_FRONTEND=noninteractive apt-get -y -o DPkg::Lock::Timeout=600 -o Dpkg::Options::=--force-confold --with-new-pkgs upgrade
else
  "$(command -v dnf || echo yum)" -y update
fi
)sh";

constexpr std::pair<std::string_view, BuildPhase> known_phases[] = {
    {"build", BuildPhase::build}, {"validate", BuildPhase::validate}, {"test", BuildPhase::test}};

const yaml::Node& member_of(const yaml::Node& node, std::string_view key) {
  static const yaml::Node absent;
  const yaml::Entry* const entry = node.find(key);
  return entry != nullptr ? entry->value : absent;
}

const yaml::Node& item_named(const yaml::Node& list, std::string_view name) {
  const auto found =
      std::ranges::find_if(list.items, [&](const auto& item) { return member_of(item, "name").text == name; });
  return found != list.items.end() ? *found : member_of(list, "");
}

Failure beyond_neap(std::string what) {
  return fail("unsupported", std::move(what),
              "do that in a component of Type script; or go on without the component with --allow-unsupported");
}

Result<> expect_only(const yaml::Node& map, std::string_view known, std::string_view owner) {
  for (const yaml::Entry& entry : map.entries) {
    if (std::ranges::count(words_of(known), entry.key) == 0)
      return beyond_neap(fmt::format("{} has {}, which neap does not implement", owner, excerpt(entry.key)));
  }
  return {};
}

class ComponentReader {
 public:
  ComponentReader(std::string_view name, int number, const yaml::Node& root, bool quotes_outputs)
      : name_(name), number_(number), root_(root), quotes_outputs_(quotes_outputs) {}

  Result<BuildSteps> read() {
    const auto& phases = member_of(root_, "phases").items;
    if (phases.empty()) return fail("bad_component", "its document has no phases", "name a component for Linux");
    for (const yaml::Node& phase : phases) {
      const std::string& name = member_of(phase, "name").text;
      const auto* const known = std::ranges::find(known_phases, name, &std::pair<std::string_view, BuildPhase>::first);
      // Image Builder, too, runs it only for a container.
      if (name == "container-host-test") continue;
      if (known == std::end(known_phases)) return beyond_neap(fmt::format("it has the phase {}", excerpt(name)));
      for (const yaml::Node& step : member_of(phase, "steps").items) NEAP_TRY(add(known->second, step));
    }
    return std::move(steps_);
  }

 private:
  std::string output_of(std::string_view phase, std::string_view step) const {
    return fmt::format("{}.{}.{}", number_, phase, step);
  }

  Result<> add(BuildPhase phase, const yaml::Node& node) {
    const std::string& name = member_of(node, "name").text;
    const std::string owner = "its step " + excerpt(name);
    NEAP_TRY(expect_only(node, "name action inputs onFailure maxAttempts timeoutSeconds", owner));
    const auto number = [&](std::string_view key, std::int64_t usual) {
      return std::clamp<std::int64_t>(yaml::to_integer(member_of(node, key)).value_or(usual), 0, 1 << 30);
    };
    const std::string& on_failure = member_of(node, "onFailure").text;
    BuildStep step{.name = fmt::format("the step {} of the component {}", excerpt(name), name_),
                   .phase = phase,
                   .may_fail = on_failure == "Ignore",  // with Continue the build fails too, only later
                   .attempts = static_cast<int>(number("maxAttempts", 1)),
                   .timeout = std::chrono::seconds(number("timeoutSeconds", 7200)),
                   .output = quotes_outputs_ ? output_of(name_of(phase), name) : ""};
    const std::string& action = member_of(node, "action").text;
    if (action == "Reboot") {
      steps_.steps.push_back(std::move(step));
    } else {
      steps_.add(std::move(step), NEAP_TRY(script_of(action, member_of(node, "inputs"), owner)));
    }
    return {};
  }

  Result<std::string> script_of(const std::string& action, const yaml::Node& inputs, const std::string& owner) {
    std::string script = "#!/bin/bash\n";
    if (action == "ExecuteBash") {
      NEAP_TRY(expect_only(inputs, "commands", owner));
      for (const yaml::Node& command : member_of(inputs, "commands").items)
        script += NEAP_TRY(expand(command.text)) + "\n";
      return script;
    }
    if (action == "ExecuteBinary") {
      NEAP_TRY(expect_only(inputs, "path arguments", owner));
      std::vector<std::string> words{NEAP_TRY(expand(member_of(inputs, "path").text))};
      for (const yaml::Node& word : member_of(inputs, "arguments").items) words.push_back(NEAP_TRY(expand(word.text)));
      return script + shell_command(words) + "\n";
    }
    if (action == "UpdateOS") {
      NEAP_TRY(expect_only(inputs, "", owner));
      return script.append(update_system);
    }
    const auto* const known = std::ranges::find(list_actions, action, &ListAction::name);
    if (known == std::end(list_actions))
      return beyond_neap(fmt::format("{} has the action {}, which neap does not implement", owner, excerpt(action)));
    script += action_helpers;
    for (const yaml::Node& item : inputs.items) script += NEAP_TRY(commands_for(*known, item, owner));
    return script;
  }

  Result<std::string> commands_for(const ListAction& action, const yaml::Node& item, const std::string& owner) {
    NEAP_TRY(expect_only(item, fmt::format("{} {}", action.required, action.optional), owner));
    for (const auto key : words_of(action.required)) {
      if (item.find(key) == nullptr)
        return fail("bad_component", fmt::format("{} has no {}", owner, key), "mend the component");
    }
    std::string commands = "(\n";
    for (const yaml::Entry& input : item.entries)
      commands += fmt::format("{}={}\n", input.key, shell_quote(NEAP_TRY(expand(input.value.text))));
    return fmt::format("{}{}\n)\n", commands, action.commands);
  }

  // What is not a reference stays as it is, such as a template for another tool.
  Result<std::string> expand(std::string_view text) {
    std::string expanded;
    for (auto open = text.find("{{"); open != std::string_view::npos; open = text.find("{{")) {
      const auto close = text.find("}}", open);
      if (close == std::string_view::npos) break;
      if (--budget_ < 0) return fail("bad_component", "its references never end", "mend the component");
      const auto value = NEAP_TRY(value_of(trim(text.substr(open + 2, close - open - 2))));
      expanded.append(text.substr(0, open)).append(value.value_or(std::string(text.substr(open, close + 2 - open))));
      text.remove_prefix(close + 2);
      if (expanded.size() > yaml::most_bytes)
        return fail("bad_component", "its references grow too large", "mend the component");
    }
    return expanded.append(text);
  }

  Result<std::optional<std::string>> value_of(std::string_view reference) {
    for (const auto& [section, key] : {std::pair("parameters", "default"), {"constants", "value"}}) {
      for (const yaml::Node& item : member_of(root_, section).items) {
        const yaml::Entry* const declared = item.find(reference);
        if (declared == nullptr) continue;
        if (const yaml::Entry* const value = declared->value.find(key)) return value->value.text;
        return beyond_neap(
            fmt::format("its parameter {} has no default, and an image's file cannot give one", excerpt(reference)));
      }
    }
    const auto parts = split(reference, '.');
    if (parts.size() < 4) return std::nullopt;
    const yaml::Node& step = item_named(member_of(item_named(member_of(root_, "phases"), parts[0]), "steps"), parts[1]);
    if (step.kind != yaml::Kind::map) return std::nullopt;
    if (parts[2] == "outputs" && parts[3] == "stdout") return output_mark(output_of(parts[0], parts[1]));
    const yaml::Node* node = &step;
    for (const auto part : std::span(parts).subspan(2)) {
      const auto pieces = split(part, '[');
      node = &member_of(*node, pieces[0]);
      if (pieces.size() == 1) continue;
      const auto index = parse_integer(split(pieces[1], ']')[0]).value_or(-1);
      node = index >= 0 && index < std::ssize(node->items) ? &node->items[index] : &member_of(*node, "");
    }
    if (node->kind != yaml::Kind::scalar)
      return beyond_neap(fmt::format("it refers to {}, which neap cannot give", excerpt(reference)));
    // One that refers to itself would use up the stack before the budget.
    if (++depth_ > deepest_reference) return fail("bad_component", "its references never end", "mend the component");
    std::string value = NEAP_TRY(expand(node->text));
    --depth_;
    return value;
  }

  std::string_view name_;
  int number_;
  const yaml::Node& root_;
  bool quotes_outputs_;
  static constexpr int deepest_reference = 32;
  int budget_ = 2000;  // of references
  int depth_ = 0;
  BuildSteps steps_;
};

}  // namespace

Result<BuildSteps> read_component(std::string_view name, int number, std::string_view document) {
  Report report("");
  const auto root = yaml::parse(document, report);
  if (!root) return fail("bad_component", "its document is not YAML that neap can read", "mend the component");
  return ComponentReader(name, number, *root, document.contains(".outputs.stdout")).read();
}

}  // namespace neap::formats
