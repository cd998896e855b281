#include "agent/troubles.h"

#include <algorithm>

namespace neap::agent {

void report_trouble(Journal& journal, const Error& trouble) {
  if (const AgentState present = journal.state(); std::ranges::count(present.troubles, trouble) > 0) return;
  journal.say(trouble.cause);
  journal.amend([&](AgentState& state) {
    std::erase_if(state.troubles, [&](const Error& each) { return each.code == trouble.code; });
    state.troubles.push_back(trouble);
  });
}

void clear_trouble(Journal& journal, std::string_view code) {
  if (const AgentState present = journal.state(); std::ranges::count(present.troubles, code, &Error::code) == 0) return;
  journal.amend(
      [&](AgentState& state) { std::erase_if(state.troubles, [&](const Error& each) { return each.code == code; }); });
}

}  // namespace neap::agent
