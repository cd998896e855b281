#pragma once

// What the environment, ~/.aws/config and ~/.aws/credentials say, read as AWS's own tools read it.

#include <map>
#include <string>

#include "base/process.h"

namespace neap::provider::aws::client {

// A nested setting is named "parent.child".
using Section = std::map<std::string, std::string>;

struct Settings {
  Environment environment;
  // By profile. Where both files have a setting, `profiles` holds that of the credentials file.
  std::map<std::string, Section> profiles;
  std::map<std::string, Section> credentials_file;
  std::map<std::string, Section> services;

  // These give nothing for what is not set.
  std::string variable(const std::string& name) const;
  std::string in_profile(const std::string& key) const;
  // The variable, or else the chosen profile's setting.
  std::string value(const std::string& variable_name, const std::string& key) const;
  bool is_on(const std::string& variable_name, const std::string& key) const;

  std::string profile_name() const;
};

Settings parse_settings(Environment environment, std::string_view config, std::string_view credentials);

Environment aws_variables();
Result<Settings> load_settings();

}  // namespace neap::provider::aws::client
