#include "formats/parallelcluster/unknown_key.h"

#include <algorithm>

#include "formats/spelling.h"

namespace neap::formats::parallelcluster {
namespace {

// The keys from the top of the file down to a section.
using Chain = std::vector<const Key*>;

std::vector<std::string_view> names_in(const Key& section) {
  std::vector<std::string_view> names;
  for (const Key& key : section.keys) names.push_back(key.name);
  return names;
}

void collect_homes(std::string_view name, Chain& chain, std::vector<Chain>& homes) {
  for (const Key& key : chain.back()->keys) {
    if (key.name == name) homes.push_back(chain);
    chain.push_back(&key);
    collect_homes(name, chain, homes);
    chain.pop_back();
  }
}

std::string path_of(const Chain& chain) {
  std::vector<std::string> parts;
  for (const Key* key : std::span(chain).subspan(1))
    parts.push_back(fmt::format("{}{}", key->name, key->is_list ? "[]" : ""));
  return fmt::format("{}", fmt::join(parts, "."));
}

// Names the nearest section that has such a key.
std::optional<std::string> relocation_hint(std::string_view name, std::span<const Key* const> here) {
  Chain top{here.front()};
  std::vector<Chain> homes;
  collect_homes(name, top, homes);
  if (homes.empty()) return std::nullopt;

  const auto shared_with = [&](const Chain& home) -> std::size_t {
    return std::ranges::mismatch(home, here).in1 - home.begin();
  };
  const auto steps_to = [&](const Chain& home) { return home.size() + here.size() - 2 * shared_with(home); };
  const Chain& home = *std::ranges::min_element(homes, {}, steps_to);
  if (home.size() == 1) return fmt::format("{} belongs at the top level; remove its indentation", name);
  const std::size_t shared = shared_with(home);
  const auto* const action = shared == home.size()   ? "indent it less"
                             : shared == here.size() ? "indent it further, under that key"
                                                     : "move it there";
  return fmt::format("{} belongs in {}; {}", name, path_of(home), action);
}

}  // namespace

Error unknown_key(const Setting& section, std::string_view name, std::span<const Key* const> ancestors) {
  Error error{"unknown_key", fmt::format("{} is not a key of {}", excerpt(name), section.path())};
  const auto names = names_in(section.key());
  const auto meant = closest_word(name, names);
  if (meant && !section[*meant].is_set()) {
    error.fix = fmt::format("did you mean {}?", *meant);
  } else if (const auto hint = relocation_hint(name, ancestors)) {
    error.fix = *hint;
  } else if (meant) {
    error.fix = fmt::format("did you mean {}? That is set too, so keep one of them", *meant);
  } else {
    error.fix = names.empty() ? "remove it" : fmt::format("remove it, or use one of {}", fmt::join(names, ", "));
  }
  return error;
}

bool is_misspelt_in(const Setting& section, std::string_view name) {
  if (!section.is_set() || std::ssize(section.node().entries) > most_problems) return false;
  const auto names = names_in(section.key());
  return std::ranges::any_of(section.node().entries, [&](const yaml::Entry& entry) {
    return section.key().find(entry.key) == nullptr && closest_word(entry.key, names) == name;
  });
}

Strays strays_in(const Setting& setting) {
  Strays strays;
  if (!setting.is_set()) return strays;
  for (const Setting& item : setting.items()) strays.merge(strays_in(item));
  if (setting.key().type != Type::section || setting.is_list()) return strays;
  for (const yaml::Entry& entry : setting.node().entries) {
    if (setting.key().find(entry.key) == nullptr) strays.insert(entry.key);
  }
  for (const Setting& child : setting.children()) strays.merge(strays_in(child));
  return strays;
}

const Key* owner_of(const Setting& section, const yaml::Entry& entry) {
  if (&entry == section.node().entries.data() || section.key().find(entry.key) != nullptr) return nullptr;
  const yaml::Entry& before = *std::prev(&entry);
  const Key* const key = section.key().find(before.key);
  if (key == nullptr || before.value.kind != yaml::Kind::null) return nullptr;
  return key->type == Type::free_map || key->find(entry.key) != nullptr ? key : nullptr;
}

}  // namespace neap::formats::parallelcluster
