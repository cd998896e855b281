#include "spec/image.h"

#include <algorithm>

#include "base/digest.h"

namespace neap {

void BuildSteps::add(BuildStep step, std::string script) {
  step.digest = sha256_hex(script);
  scripts.emplace(step.digest, std::move(script));
  steps.push_back(std::move(step));
}

void BuildSteps::append(BuildSteps more) {
  std::ranges::move(more.steps, std::back_inserter(steps));
  scripts.merge(more.scripts);
}

std::string_view name_of(BuildPhase phase) {
  switch (phase) {
    case BuildPhase::build: return "build";
    case BuildPhase::validate: return "validate";
    case BuildPhase::test: return "test";
  }
  std::unreachable();
}

std::string output_mark(std::string_view step) { return fmt::format("{{{{ {}.outputs.stdout }}}}", step); }

std::string with_outputs(std::string script, const std::map<std::string, std::string>& outputs) {
  for (const auto& [step, output] : outputs) {
    const std::string mark = output_mark(step);
    for (auto at = script.find(mark); at != std::string::npos; at = script.find(mark, at + output.size()))
      script.replace(at, mark.size(), output);
  }
  return script;
}

}  // namespace neap
