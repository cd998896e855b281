#include "formats/reference.h"

#include "base/json_library.h"
#include "base/text.h"
#include "formats/parallelcluster/keys.h"
#include "formats/parallelcluster/validate.h"
#include "formats/toolkit/gcp/fates.h"
#include "formats/toolkit/module_types.h"

namespace neap::formats {
namespace {

using parallelcluster::Bounds;
using parallelcluster::Key;
using parallelcluster::Support;
using parallelcluster::Type;
using Schema = nlohmann::ordered_json;

constexpr std::string_view introduction = R"(# Key reference

`make references` writes this page and the schemas from the tables with which neap reads files. For an editor that
speaks the YAML language server, start a cluster file with this line:

```yaml
# yaml-language-server: $schema=path/to/docs/cluster.schema.json
```

| a provider's column | means |
|---|---|
| yes | the key takes effect; for a section, some key in it does |
| note | a local cluster runs without it, and says so with the code `not_rehearsed` |
| unsupported | `check` warns with that code, unless the key only turns something off; `up` needs `--allow-unsupported` |

On `aws`, `CapacityType: CAPACITY_BLOCK` is unsupported too. Cluster files run on `local` and `aws`, and blueprints on
`local` and `gcp`.
)";

std::string_view name_of(Type type) {
  switch (type) {
    case Type::string: return "text";
    case Type::integer: return "integer";
    case Type::number: return "number";
    case Type::boolean: return "boolean";
    case Type::boolean_or_string: return "boolean or text";
    case Type::free_map: return "map";
    case Type::section: return "section";
  }
  std::unreachable();
}

std::string range_of(const Bounds& bounds, std::string_view unit) {
  if (!bounds.least) return {};
  if (!bounds.most) return fmt::format("{} or more{}", *bounds.least, unit);
  return fmt::format("{} to {}{}", *bounds.least, *bounds.most, unit);
}

std::string demands_of(const Key& key) {
  const auto listed = [](std::string_view start, std::string_view words) {
    return words.empty() ? "" : fmt::format("{}`{}`", start, fmt::join(words_of(words), "`, `"));
  };
  std::vector<std::string> parts{fmt::format("{}{}", key.is_list ? "list: " : "", name_of(key.type)),
                                 key.unit.empty() ? "" : fmt::format("in {}", key.unit),
                                 key.is_required ? "required" + listed(" without ", key.alternative) : "",
                                 listed("", key.choices),
                                 std::string(key.pattern != nullptr ? key.pattern->name : ""),
                                 range_of(key.bounds, key.type == Type::string ? " characters" : ""),
                                 range_of(key.item_count, " items"),
                                 listed("not with ", key.rivals)};
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, "; "));
}

// What each provider does with a key.
struct Fate {
  Support local = Support::honoured;
  Support aws = Support::honoured;

  Fate of(const Key& child) const {
    return {support_of(child, ProviderKind::local, local), support_of(child, ProviderKind::aws, aws)};
  }
  std::string_view on_local() const { return local == Support::missing ? "note" : "yes"; }
  std::string_view on_aws() const { return aws == Support::missing ? "unsupported" : "yes"; }
};

// No fate is given for a file that no provider reads.
std::string rows_of(const Key& section, const std::string& prefix, std::optional<Fate> outer) {
  std::string rows;
  for (const Key& key : section.keys) {
    const std::string path = prefix + std::string(key.name);
    const auto fate = outer ? std::optional(outer->of(key)) : std::nullopt;
    rows += fmt::format("| `{}` | {} | {} |", path, demands_of(key), key.default_value);
    rows += fate ? fmt::format(" {} | {} |\n", fate->on_local(), fate->on_aws()) : "\n";
    rows += rows_of(key, path + (key.is_list ? "[]." : "."), fate);
  }
  return rows;
}

std::string module_rows() {
  std::string rows;
  for (const toolkit::ModuleType& type : toolkit::module_types) {
    const auto honoured = words_of(type.honoured);
    rows += fmt::format("| `{}` | {} | {} |\n", type.path,
                        honoured.empty() ? "" : fmt::format("`{}`", fmt::join(honoured, "`, `")),
                        fmt::join(words_of(type.cloud_only), ", "));
  }
  return rows;
}

std::string gcp_rows() {
  using enum toolkit::GcpFate;
  std::string rows;
  for (const toolkit::ModuleType& type : toolkit::module_types) {
    std::map<toolkit::GcpFate, std::vector<std::string_view>> names;
    for (const auto& input : toolkit::inputs_of(type)) {
      const auto fate = toolkit::gcp_fate(type, input.first);
      names[fate == retired ? unsupported : fate].push_back(input.first);
    }
    if (!toolkit::is_made_on_gcp(type)) names = {{unsupported, {"the whole module"}}};
    rows += fmt::format("| `{}` |", type.path);
    for (const auto fate : {honoured, shared, needless, unsupported})
      rows += fmt::format(" {} |", fmt::join(names[fate], ", "));
    rows += "\n";
  }
  return rows;
}

std::string key_reference() {
  return fmt::format(R"({}
## Cluster files

[cluster-file.md](cluster-file.md) says what the keys do. Their schema is [cluster.schema.json](cluster.schema.json).

| key | value | default | local | aws |
|---|---|---|---|---|
{}
## Image configurations

[images.md](images.md) says what the keys do on each provider. Their schema is [image.schema.json](image.schema.json).

| key | value | default |
|---|---|---|
{}
## Blueprint modules

[blueprints.md](blueprints.md) says what the modules do.

### On `local`

| module | yes, with its default | note |
|---|---|---|
{}
### On `gcp`

A shared setting must have the value that the whole cluster has. One that is not needed steers the Toolkit's own
machinery, and gets a note with the code `not_needed`. An unsupported one passes at its default.

| module | yes | shared | not needed | unsupported |
|---|---|---|---|---|
{})",
                     introduction, rows_of(parallelcluster::keys::cluster, "", Fate{}),
                     rows_of(parallelcluster::keys::image, "", std::nullopt), module_rows(), gcp_rows());
}

void add_bounds(const Bounds& bounds, const char* least, const char* most, Schema& schema) {
  if (bounds.least) schema[least] = *bounds.least;
  if (bounds.most) schema[most] = *bounds.most;
}

Schema schema_of(const Key& key, std::optional<Fate> fate);

Schema section_schema(const Key& section, std::optional<Fate> fate) {
  Schema schema{{"type", "object"}, {"additionalProperties", false}, {"properties", Schema::object()}};
  for (const Key& key : section.keys) {
    schema["properties"][key.name] = schema_of(key, fate ? std::optional(fate->of(key)) : std::nullopt);
    // A file for `local` may leave its networks out.
    if (key.is_required && key.alternative.empty() && key.name != "Networking") schema["required"].push_back(key.name);
  }
  return schema;
}

// As lenient as neap is: numbers and booleans may be quoted, and text need not be.
Schema item_schema(const Key& key, std::optional<Fate> fate) {
  if (key.type == Type::section) return section_schema(key, fate);
  if (key.type == Type::free_map) return {{"type", "object"}};
  Schema schema{{"type", {"string", "number", "boolean"}}};
  const bool is_number = key.type == Type::integer || key.type == Type::number;
  if (is_number) schema = {{"type", {"number", "string"}}, {"pattern", R"(^\s*[-+]?[0-9.eE]+\s*$)"}};
  if (key.type == Type::boolean)
    schema = {{"type", {"boolean", "string", "integer"}},
              {"pattern", "^([Tt](rue|RUE)?|[Ff](alse|ALSE)?|[Yy](es|ES)?|[Nn][Oo]?|[Oo]([Nn]|ff|FF)|0|1)$"}};
  add_bounds(key.bounds, is_number ? "minimum" : "minLength", is_number ? "maximum" : "maxLength", schema);
  for (const auto choice : words_of(key.choices)) {
    Schema& choices = schema[key.is_tolerated != nullptr ? "examples" : "enum"];
    if (is_number) choices.push_back(*parse_integer(choice));
    choices.push_back(choice);
  }
  if (key.pattern != nullptr) schema["examples"].push_back(key.pattern->example);
  if (!key.default_value.empty())
    schema["default"] = key.type == Type::string ? Schema(key.default_value) : Schema::parse(key.default_value);
  return schema;
}

Schema schema_of(const Key& key, std::optional<Fate> fate) {
  Schema schema{
      {"description",
       demands_of(key) + (fate ? fmt::format(". On local: {}. On aws: {}.", fate->on_local(), fate->on_aws()) : "")}};
  if (!key.is_list) {
    schema.update(item_schema(key, fate));
    return schema;
  }
  schema.update({{"type", "array"}, {"items", item_schema(key, fate)}});
  add_bounds(key.item_count, "minItems", "maxItems", schema);
  return schema;
}

std::string schema_document(std::string_view title, const Key& file, std::optional<Fate> fate) {
  Schema schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                {"$comment", "Written by make references."},
                {"title", title}};
  schema.update(section_schema(file, fate));
  return schema.dump(1) + "\n";
}

}  // namespace

std::map<std::string, std::string> reference_documents() {
  return {{"docs/keys.md", key_reference()},
          {"docs/cluster.schema.json", schema_document("neap cluster file", parallelcluster::keys::cluster, Fate{})},
          {"docs/image.schema.json",
           schema_document("ParallelCluster image configuration", parallelcluster::keys::image, std::nullopt)}};
}

}  // namespace neap::formats
