#include "provider/host_keys.h"

#include <algorithm>

#include "base/text.h"

namespace neap::provider {
namespace {

bool is_host_key(std::string_view name) { return name.starts_with("ssh_host_") && !name.contains('/'); }
bool is_private_key(std::string_view name) { return is_host_key(name) && name.ends_with("_key"); }

}  // namespace

Result<> replace_host_keys(const Path& directory, const std::map<std::string, std::string>& files) {
  if (!std::ranges::all_of(files, [](const auto& file) { return is_host_key(file.first); }) ||
      std::ranges::none_of(files, [](const auto& file) { return is_private_key(file.first); })) {
    return fail("boot_failed", "what the controller sent is not a set of SSH host keys", "report this as a bug");
  }
  NEAP_TRY(make_directory(directory));
  for (const auto& [name, content] : files)
    NEAP_TRY(write_atomically(directory / name, content, {.mode = name.ends_with(".pub") ? 0644U : 0600U}));
  for (const auto& name : NEAP_TRY(list_directory(directory))) {
    if (is_host_key(name) && !files.contains(name)) NEAP_TRY(remove_tree(directory / name));
  }
  return {};
}

Result<std::vector<Path>> list_host_keys(const Path& directory) {
  std::vector<Path> keys;
  for (const auto& name : NEAP_TRY(list_directory(directory))) {
    if (is_private_key(name)) keys.push_back(directory / name);
  }
  return keys;
}

std::string with_login_settings(std::string config, bool takes_passwords) {
  constexpr std::string_view first = "# BEGIN neap: logins\n";
  constexpr std::string_view last = "# END neap\n";
  const auto begin = config.find(first);
  const auto end = config.find(last, begin);
  const std::string ours =
      fmt::format("{}UsePAM yes\n{}{}", first, takes_passwords ? "PasswordAuthentication yes\n" : "", last);
  // sshd keeps the first value of a key.
  return end == std::string::npos ? ours + config : config.replace(begin, end + last.size() - begin, ours);
}

std::string with_host_keys(std::string_view config, const std::vector<Path>& keys) {
  std::string text;
  // First, since whatever follows a Match line belongs to it.
  for (const auto& key : keys) text += fmt::format("HostKey {}\n", key);
  if (config.ends_with('\n')) config.remove_suffix(1);
  for (const auto line : split(config, '\n')) {
    const std::string_view setting = trim(line);
    if (!equal_ignoring_case(setting.substr(0, setting.find_first_of(" \t=")), "HostKey"))
      text += fmt::format("{}\n", line);
  }
  return text;
}

}  // namespace neap::provider
