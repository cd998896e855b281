#include "formats/toolkit/gcp/names.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "formats/spelling.h"

namespace neap::formats::toolkit {
namespace {

// A missing project or region has its own finding, so the links that hold it stay well formed and get none.
std::string_view or_unknown(std::string_view id) { return id.empty() ? "unknown" : id; }

}  // namespace

std::string legal_name(std::string_view wanted, std::size_t longest) {
  constexpr std::size_t digits = 8;
  std::string name = lower_case(wanted);
  std::ranges::replace_if(name, [](unsigned char c) { return c >= 0x80 || std::isalnum(c) == 0; }, '-');
  if (name.empty() || std::islower(static_cast<unsigned char>(name[0])) == 0) name = fmt::format("n{}", name);
  if (name.size() <= longest && !name.ends_with('-')) return name;
  return fmt::format("{}-{}", name.substr(0, longest - digits - 1), sha256_hex(wanted).substr(0, digits));
}

std::string_view from_projects(std::string_view url) {
  const auto at = url.starts_with("projects/") ? std::string_view::npos : url.find("/projects/");
  return at == std::string_view::npos ? url : url.substr(at + 1);
}

std::string part_of(std::string_view link, std::string_view collection) {
  const auto parts = split(link, '/');
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
    if (parts[i] == collection) return std::string(parts[i + 1]);
  }
  return {};
}

std::string read_id(const Fields& record, std::string_view key) {
  std::string id = record.text(key).value_or("");
  // A project in a domain is example.com:lab.
  if (id.empty() || (is_word(id, "-_.:") && id.size() <= 255 && !id.starts_with('.'))) return id;
  record.refuse(key, "bad_name", "which cannot be a name at Google", "use letters, digits and -");
  return {};
}

std::string read_link(const Fields& record, std::string_view key, const std::string& home) {
  const std::string text = record.text(key).value_or("");
  if (text.empty()) return {};
  const auto wanted = split(home, '/');
  auto parts = split(from_projects(text), '/');
  if (parts.size() == 1) return fmt::format("{}/{}", home, read_id(record, key));
  if (parts[0] != "projects") parts.insert(parts.begin(), wanted.begin(), wanted.begin() + 2);
  const auto is_part = [](std::string_view part) { return is_word(part, "-_.:") && !part.starts_with('.'); };
  if (parts.size() == wanted.size() + 1 && parts[wanted.size() - 1] == wanted.back() &&
      std::ranges::all_of(parts, is_part))
    return fmt::format("{}", fmt::join(parts, "/"));
  record.refuse(key, "bad_value", "which is neither a name nor the right kind of link",
                fmt::format("write {}/NAME", excerpt(home)));
  return {};
}

std::string networks_in(std::string_view project) {
  return fmt::format("projects/{}/global/networks", or_unknown(project));
}

std::string subnetworks_in(std::string_view project, std::string_view region) {
  return fmt::format("projects/{}/regions/{}/subnetworks", or_unknown(project), or_unknown(region));
}

}  // namespace neap::formats::toolkit
