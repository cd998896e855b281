#pragma once

// The vocabulary of the key tables.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace neap::formats::parallelcluster {

enum class Type { string, integer, number, boolean, boolean_or_string, free_map, section };

// What one provider does with a key. A section is honoured if any key inside it is.
enum class Support {
  unstated,  // as in a wholly honoured section, and else missing
  missing,
  honoured,
  wholly_honoured,
};

struct Bounds {
  std::optional<std::int64_t> least;
  std::optional<std::int64_t> most;
  bool operator==(const Bounds&) const = default;
};

using TextTest = bool (*)(std::string_view);

// A shape of text, such as that of an id.
struct Pattern {
  std::string_view name;  // with its article: "a subnet id"
  std::string_view example;
  TextTest matches;
};

// Lists of names or values are written as words between spaces.
struct Key {
  std::string_view name;
  Type type = Type::string;
  std::span<const Key> keys;  // of a section
  bool is_list = false;       // if so, the type and the demands on the value are those of each item
  Bounds item_count;

  bool is_required = false;
  std::string_view alternative;  // a neighbour that may stand in for a required key
  std::string_view rivals;       // neighbours that cannot be set along with this key
  std::string_view default_value;

  Bounds bounds;          // of a number, or of a string's length
  std::string_view unit;  // of a size
  std::string_view choices;
  const Pattern* pattern = nullptr;
  TextTest is_tolerated = nullptr;  // values that ParallelCluster refuses, though they work
  bool is_verbatim = false;         // it may mean what looks like a placeholder

  Support local = Support::unstated;
  Support aws = Support::unstated;
  std::string_view why_not;  // why no provider will ever honour it

  template <class T>
  constexpr Key with(T Key::* member, std::type_identity_t<T> value) const {
    Key changed = *this;
    changed.*member = value;
    return changed;
  }

  constexpr Key list(Bounds count = {}) const { return with(&Key::is_list, true).with(&Key::item_count, count); }
  constexpr Key required() const { return with(&Key::is_required, true); }
  constexpr Key required_unless(std::string_view other) const { return required().with(&Key::alternative, other); }
  constexpr Key excluding(std::string_view others) const { return with(&Key::rivals, others); }
  constexpr Key by_default(std::string_view value) const { return with(&Key::default_value, value); }
  constexpr Key at_least(std::int64_t least) const { return with(&Key::bounds, {least, {}}); }
  constexpr Key between(std::int64_t least, std::int64_t most) const { return with(&Key::bounds, {least, most}); }
  constexpr Key in(std::string_view name_of_unit) const { return with(&Key::unit, name_of_unit); }
  constexpr Key one_of(std::string_view values) const { return with(&Key::choices, values); }
  constexpr Key matching(const Pattern& shape) const { return with(&Key::pattern, &shape); }
  constexpr Key tolerating(TextTest test) const { return with(&Key::is_tolerated, test); }
  constexpr Key verbatim() const { return with(&Key::is_verbatim, true); }
  constexpr Key on_local() const { return with(&Key::local, Support::honoured); }

  constexpr Key everywhere() const { return on_local().with(&Key::aws, Support::honoured); }
  constexpr Key on_aws() const { return with(&Key::aws, Support::wholly_honoured); }
  constexpr Key not_on_aws() const { return with(&Key::aws, Support::missing); }
  constexpr Key needless(std::string_view why) const { return not_on_aws().with(&Key::why_not, why); }

  constexpr const Key* find(std::string_view child) const {
    for (const Key& key : keys) {
      if (key.name == child) return &key;
    }
    return nullptr;
  }
};

constexpr Key string(std::string_view name) { return {name, Type::string}; }
constexpr Key integer(std::string_view name) { return {name, Type::integer}; }
constexpr Key number(std::string_view name) { return {name, Type::number}; }
constexpr Key boolean(std::string_view name) { return {name, Type::boolean}; }
constexpr Key boolean_or_string(std::string_view name) { return {name, Type::boolean_or_string}; }
constexpr Key free_map(std::string_view name) { return {name, Type::free_map}; }
constexpr Key section(std::string_view name, std::span<const Key> keys) { return {name, Type::section, keys}; }

}  // namespace neap::formats::parallelcluster
