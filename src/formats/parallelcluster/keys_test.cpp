#include "formats/parallelcluster/keys.h"

#include <gmock/gmock.h>
#include <regex.h>

#include <map>

#include "base/testing.h"
#include "base/text.h"
#include "formats/reading.h"
#include "protocol/store_documents.h"

namespace neap::formats::parallelcluster {
namespace {

// The keys from a top-level one down to some key.
using Chain = std::vector<const Key*>;

void collect(const Key& section, const std::string& prefix, Chain chain, std::map<std::string, Chain>& found) {
  chain.emplace_back();
  for (const Key& key : section.keys) {
    chain.back() = &key;
    const auto path = prefix + std::string(key.name);
    EXPECT_TRUE(found.emplace(path, chain).second) << path << " is declared twice";
    collect(key, path + (key.is_list ? "[]." : "."), chain, found);
  }
}

std::map<std::string, Chain> all_keys(const Key& file = keys::cluster) {
  std::map<std::string, Chain> found;
  collect(file, "", {}, found);
  return found;
}

std::string type_column(const Key& key) {
  constexpr std::string_view names[] = {"string",   "integer", "number", "boolean", "boolean or string",
                                        "free map", "section"};
  const auto name = names[std::to_underlying(key.type)];
  return key.is_list ? fmt::format("list of {}s", name) : std::string(name);
}

std::string range_text(const Bounds& bounds) {
  if (bounds.least == bounds.most) return std::to_string(*bounds.least);
  return fmt::format("{}..{}", *bounds.least, bounds.most ? std::to_string(*bounds.most) : "");
}

std::vector<std::string> demands_of(const Key& key) {
  std::vector<std::string> demands;
  if (key.item_count.least) demands.push_back("length " + range_text(key.item_count));
  if (key.bounds.least) demands.push_back((key.type == Type::string ? "length " : "range ") + range_text(key.bounds));
  if (!key.choices.empty()) demands.push_back(fmt::format("one of {}", fmt::join(words_of(key.choices), ", ")));
  if (key.pattern != nullptr) demands.emplace_back("pattern");
  return demands;
}

// Tries every start of the pattern's example, and the example with each character changed or one added.
void expect_same_verdicts(const Pattern& pattern, std::string expression) {
  for (const auto& [python, posix] :
       {std::pair{"[0-5]\\d", "[0-5][0-9]"}, {"[01]\\d", "[01][0-9]"}, {"\\*a-z0-9\\-\\.", "*a-z0-9.-"}}) {
    if (const auto at = expression.find(python); at != std::string::npos) expression.replace(at, strlen(python), posix);
  }
  if (expression == "^ami|arn") expression = "^(ami|arn)";  // Python's match() anchors both
  regex_t compiled;
  ASSERT_EQ(regcomp(&compiled, expression.c_str(), REG_EXTENDED | REG_NOSUB), 0) << expression;
  const std::string example(pattern.example);
  for (std::size_t i = 0; i <= example.size(); ++i) {
    for (const std::string change : {"", "9", "z", "Z", "/", ".", "_"}) {
      const auto text =
          example.substr(0, i) + change + (change.empty() || i == example.size() ? "" : example.substr(i + 1));
      EXPECT_EQ(pattern.matches(text), regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0) << text;
    }
  }
  regfree(&compiled);
}

void expect_demands(const Key& key, std::string_view allowed_column) {
  std::vector<std::string> wanted;
  for (auto demand : split(allowed_column, ';')) {
    demand = trim(demand);
    if (demand.starts_with("each: ")) demand.remove_prefix(6);
    if (demand.empty() || demand.starts_with("items are matched") || demand.starts_with("either")) continue;
    const bool is_expression = demand.starts_with("pattern ");
    wanted.emplace_back(is_expression || demand == "JSON text" || demand.contains("CIDR") ? "pattern" : demand);
    if (is_expression && key.pattern != nullptr && !demand.contains("\\u")) {
      expect_same_verdicts(*key.pattern, std::string(demand.substr(8)));
    }
  }
  EXPECT_THAT(demands_of(key), testing::UnorderedElementsAreArray(wanted));
}

void expect_schema(const Key& file, const Path& table) {
  const std::string text = read_file(table).value();
  auto unmatched = all_keys(file);
  const auto rows = lines_of(text);
  for (const auto row : std::span(rows).subspan(1)) {
    const auto columns = split(row, '\t');
    SCOPED_TRACE(columns[0]);
    const auto found = unmatched.extract(std::string(columns[0]));
    ASSERT_TRUE(found);
    const Key& key = *found.mapped().back();
    EXPECT_EQ(type_column(key), columns[1]);
    if (columns[2].starts_with("unless")) {
      EXPECT_TRUE(key.name == "Sequence" || (key.is_required && key.alternative == "Sequence"));
    } else {
      EXPECT_EQ(key.is_required && key.alternative.empty(), columns[2] == "yes");
    }
    const auto fallback = columns[3];
    const bool is_derived = fallback.contains(' ') || fallback.starts_with("Image.") ||
                            fallback.starts_with("HeadNode.") || fallback == "MinvCpus";
    // An update need not wait for a stopped fleet.
    if (key.name != "QueueUpdateStrategy") {
      EXPECT_EQ(key.default_value, is_derived ? "" : fallback);
    }
    expect_demands(key, columns[4]);
  }
  for (const auto& [path, chain] : unmatched) EXPECT_TRUE(path.starts_with("Neap")) << path;
}

TEST(Keys, MatchParallelClustersSchema) {
  SHARED_FILE_OR_SKIP(tables, "parallelcluster");
  expect_schema(keys::cluster, tables / "keys.tsv");
  expect_schema(keys::image, tables / "image-keys.tsv");
}

// Writes small valid files, in which one chosen key has one of two values.
struct Sample {
  bool second_value = false;
  std::string_view storage_type = "Ebs";

  static std::string scalar(const Key& key, bool second) {
    if (const auto choices = words_of(key.choices); !choices.empty())
      return std::string(choices.at(!second ? 0 : key.name == "Os" ? 2 : std::min<std::size_t>(1, choices.size() - 1)));
    if (key.pattern != nullptr) return fmt::format("'{}{}'", key.pattern->example, second ? "2" : "");
    if (key.type == Type::boolean) return second ? "false" : "true";
    if (key.type == Type::free_map) return second ? "{A: 2}" : "{A: 1}";
    if (key.type == Type::string) return second ? "b" : "a";
    return std::to_string(std::max<std::int64_t>(key.bounds.least.value_or(1), 1) + (second ? 1 : 0));
  }

  std::string value(const Key& key, std::span<const Key* const> rest, bool is_chosen) const {
    const auto one = key.type == Type::section ? section(key, rest) : scalar(key, is_chosen && second_value);
    return key.is_list ? "[" + one + "]" : one;
  }

  std::string section(const Key& parent, std::span<const Key* const> rest) const {
    const Key* const next = rest.empty() ? nullptr : rest.front();
    std::vector<std::string> entries;
    for (const Key& key : parent.keys) {
      const bool is_replaced = next != nullptr && key.alternative == next->name;
      const bool is_needed = key.is_required || key.name == "SlurmQueues" || key.name == "ComputeResources";
      if (&key == next) {
        entries.push_back(fmt::format("{}: {}", key.name, value(key, rest.subspan(1), true)));
      } else if (is_needed && !is_replaced) {
        entries.push_back(fmt::format("{}: {}", key.name,
                                      key.name == "StorageType" ? std::string(storage_type) : value(key, {}, false)));
      }
    }
    return fmt::format("{{{}}}", fmt::join(entries, ", "));
  }
};

Reading read_sample(const Chain& chain, bool second_value, std::optional<ProviderKind> provider) {
  Sample sample{second_value};
  if (chain[0]->name == "SharedStorage" && chain.size() > 2) {
    sample.storage_type = chain[1]->name.substr(0, chain[1]->name.find("Settings"));
  }
  return read_cluster("f.yaml", sample.section(keys::cluster, chain), provider);
}

// "A[x].B is not rehearsed" is about "A[].B".
std::string subject_of(const Finding& note) {
  std::string path;
  for (const auto piece : split(words_of(note.message).front(), '[')) {
    path += path.empty() ? std::string(piece) : fmt::format("[{}", piece.substr(piece.find(']')));
  }
  return path;
}

TEST(Keys, NoneIsDroppedSilently) {
  for (const auto& [path, chain] : all_keys()) {
    if (!chain.back()->keys.empty()) continue;
    SCOPED_TRACE(path);
    const auto provider = path == "Neap.Provider" ? std::nullopt : std::optional(ProviderKind::local);
    const Reading first = read_sample(chain, false, provider);
    if (path.starts_with("Scheduling.AwsBatch")) {
      EXPECT_FALSE(first.spec);
      continue;
    }
    ASSERT_TRUE(first.spec) << std::ranges::find(first.findings, Severity::error, &Finding::severity)->message;
    const auto notes = std::ranges::count_if(first.findings, [&](const Finding& finding) {
      if (finding.code != "not_rehearsed") return false;
      const auto subject = subject_of(finding);
      return path == subject || path.starts_with(subject + ".") || path.starts_with(subject + "[");
    });
    const bool is_honoured = std::ranges::all_of(chain, [](const Key* key) { return key->local == Support::honoured; });
    EXPECT_EQ(notes, is_honoured ? 0 : 1);
    if (is_honoured) {
      const Reading second = read_sample(chain, true, provider);
      EXPECT_NE(first.spec, second.spec);
      EXPECT_EQ(second.spec.has_value(), path != "Scheduling.Scheduler" && path != "Neap.Queues[].Name");
    }
  }
}

TEST(Keys, NoneIsDroppedSilentlyOnAws) {
  for (const auto& [path, chain] : all_keys()) {
    if (!chain.back()->keys.empty() || path == "Neap.Provider") continue;
    const Reading first = read_sample(chain, false, ProviderKind::aws);
    const bool is_named = !first.spec || std::ranges::any_of(first.findings, [&](const Finding& finding) {
      return finding.severity == Severity::warning && path.starts_with(subject_of(finding));
    });
    EXPECT_TRUE(is_named || first.spec != read_sample(chain, true, ProviderKind::aws).spec) << path;
  }
}

// What is not stored would make every plan an update.
TEST(Keys, EachSurvivesTheStore) {
  for (const auto& [path, chain] : all_keys()) {
    for (const bool second_value : {false, true}) {
      const auto spec =
          chain.back()->keys.empty() ? read_sample(chain, second_value, ProviderKind::aws).spec : std::nullopt;
      EXPECT_TRUE(!spec || decode<Desired>(encode(Desired{.spec = *spec}))->spec == *spec) << path;
    }
  }
}

TEST(Keys, ReferOnlyToTheirNeighbours) {
  for (const auto& [path, chain] : all_keys()) {
    const Key& parent = chain.size() > 1 ? *chain[chain.size() - 2] : keys::cluster;
    for (const auto names : {chain.back()->rivals, chain.back()->alternative}) {
      for (const auto name : words_of(names)) EXPECT_NE(parent.find(name), nullptr) << path;
    }
  }
}

}  // namespace
}  // namespace neap::formats::parallelcluster
