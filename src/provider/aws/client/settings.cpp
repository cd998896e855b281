#include "provider/aws/client/settings.h"

#include <unistd.h>

#include "base/text.h"
#include "provider/aws/client/lookup.h"

namespace neap::provider::aws::client {
namespace {

// Lines that mean nothing are skipped. A remark after a value is part of it, as it is for the AWS CLI.
std::map<std::string, Section> parse_ini(std::string_view text) {
  std::map<std::string, Section> sections;
  Section* section = nullptr;
  std::string parent;
  std::size_t parent_indent = 0;
  for (const std::string_view raw : lines_of(text)) {
    const std::string_view line = trim(raw);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    if (line.starts_with('[') && line.contains(']')) {
      section = &sections[std::string(trim(line.substr(1, line.find(']') - 1)))];
      parent.clear();
    } else if (const std::size_t sign = line.find_first_of("=:"); section && sign != std::string_view::npos) {
      const std::string key = lower_case(trim(line.substr(0, sign)));
      const std::string_view value = trim(line.substr(sign + 1));
      const std::size_t indent = raw.find_first_not_of(" \t");
      if (!parent.empty() && indent > parent_indent) {
        (*section)[fmt::format("{}.{}", parent, key)] = value;
      } else {
        (*section)[key] = value;
        parent = value.empty() ? key : "";
        parent_indent = indent;
      }
    }
  }
  return sections;
}

std::string unquoted(std::string_view name) {
  const bool quoted = name.size() >= 2 && (name.front() == '"' || name.front() == '\'') && name.back() == name.front();
  return std::string(quoted ? name.substr(1, name.size() - 2) : name);
}

void overlay(Section& below, const Section& above) {
  for (const auto& [key, value] : above) below[key] = value;
}

Result<std::string> read_shared_file(const char* variable, const char* usual_name) {
  std::string path = environment_variable(variable).value_or(fmt::format("~/.aws/{}", usual_name));
  if (path.starts_with("~/")) {
    const auto home = environment_variable("HOME");
    if (!home) return "";
    path.replace(0, 1, *home);
  }
  if (!path_exists(path)) return "";
  return NEAP_TRY(read_file_if_present(path)).value_or("");
}

}  // namespace

std::string Settings::variable(const std::string& name) const { return value_in(environment, name); }

std::string Settings::in_profile(const std::string& key) const {
  const auto profile = profiles.find(profile_name());
  return profile == profiles.end() ? "" : value_in(profile->second, key);
}

std::string Settings::value(const std::string& variable_name, const std::string& key) const {
  const std::string set = variable(variable_name);
  return set.empty() ? in_profile(key) : set;
}

bool Settings::is_on(const std::string& variable_name, const std::string& key) const {
  return equal_ignoring_case(value(variable_name, key), "true");
}

std::string Settings::profile_name() const {
  for (const char* name : {"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}) {
    if (!variable(name).empty()) return variable(name);
  }
  return "default";
}

Settings parse_settings(Environment environment, std::string_view config, std::string_view credentials) {
  Settings settings{.environment = std::move(environment), .credentials_file = parse_ini(credentials)};
  for (const auto& [title, section] : parse_ini(config)) {
    const std::string_view kind = std::string_view(title).substr(0, title.find_first_of(" \t"));
    const std::string name = unquoted(trim(std::string_view(title).substr(kind.size())));
    if (title == "default") overlay(settings.profiles[title], section);
    if (kind == "profile") overlay(settings.profiles[name], section);
    if (kind == "services") overlay(settings.services[name], section);
  }
  for (const auto& [name, section] : settings.credentials_file) overlay(settings.profiles[name], section);
  return settings;
}

Environment aws_variables() {
  Environment variables;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    const std::size_t sign = text.find('=');
    if (text.starts_with("AWS_") && sign != std::string_view::npos) {
      variables.emplace(text.substr(0, sign), text.substr(sign + 1));
    }
  }
  return variables;
}

Result<Settings> load_settings() {
  const std::string config = NEAP_TRY(read_shared_file("AWS_CONFIG_FILE", "config"));
  const std::string credentials = NEAP_TRY(read_shared_file("AWS_SHARED_CREDENTIALS_FILE", "credentials"));
  return parse_settings(aws_variables(), config, credentials);
}

}  // namespace neap::provider::aws::client
