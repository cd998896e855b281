#include "cli/manual.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/gcluster/gcluster.h"
#include "cli/locate.h"
#include "cli/pcluster/pcluster.h"
#include "cli/syntax/completion.h"
#include "cli/syntax/man_page.h"

namespace neap::cli {
namespace {

Syntax whole_syntax() {
  Syntax whole = native_syntax();
  for (Syntax& verb : whole.verbs) {
    if (verb.name == "pcluster") verb = pcluster::syntax();
    if (verb.name == "gcluster") verb = gcluster::syntax();
  }
  return whole;
}

// A key press calls no cloud.
std::vector<std::string> known_clusters() {
  std::set<std::string> names;
  if (const auto here = location_of(ProviderKind::local, "", "")) {
    for (const auto& name : provider::list_clusters(*here).value_or(std::vector<ClusterName>{}))
      names.insert(name.text());
  }
  if (const auto remembered = remembered_clusters()) {
    for (const auto& [name, location] : *remembered) names.insert(name.text());
  }
  return {names.begin(), names.end()};
}

}  // namespace

Result<Outcome> completion(const Arguments& arguments) {
  const std::string command = arguments.name.empty() ? "neap" : arguments.name;
  const Syntax whole = native_syntax();
  for (const Option& option : whole.verb("completion")->options) {
    const std::string& value = option.name == "SHELL" ? arguments.target : command;
    if (option.is_positional() && std::ranges::count(option.choices(), value) == 0)
      return fail("usage", fmt::format("neap has no completion for {}", value),
                  fmt::format("name one of {}", fmt::join(option.choices(), ", ")));
  }
  return Outcome{.view = MessageView{completion_script(arguments.target, command)}};
}

Result<Outcome> man_page(const Arguments& /*arguments*/) {
  return Outcome{.view = MessageView{man_page_of(whole_syntax(), neap_version())}};
}

int complete(std::span<const std::string> words) {
  if (words.empty()) return 1;
  const Syntax whole = whole_syntax();
  const Syntax* command = words[0] == "neap" ? &whole : whole.verb(words[0] == "ghpc" ? "gcluster" : words[0]);
  return command != nullptr &&
                 write_all(STDOUT_FILENO, completions_for(*command, words.subspan(1), known_clusters), "the words")
             ? 0
             : 1;
}

}  // namespace neap::cli
