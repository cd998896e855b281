#include "controller/publisher.h"

#include <algorithm>

#include "base/testing.h"
#include "provider/testing.h"

namespace neap::controller {
namespace {

TEST(Publisher, KeepsOnlyTheLatestOfLogsAndEventsAndAFailureLongest) {
  provider::MemoryStore store;
  const NodeName node("q-dy-c-1");
  ASSERT_OK(Publisher(store, 0s).publish({}, {}, std::vector<Event>{{.code = "boot_failed"}}));
  for (const char* boot : {"first\n", "second\n"}) {
    const std::string log = std::string(boot_log_limit * 2 / 3, '\n') + boot;
    ASSERT_OK(Publisher(store, 0s).publish({}, {{node, log}}, std::vector<Event>(1100, {.code = "joined"})));
  }
  const std::string log = store.get(store_key::boot_log(node)).value().value().content;
  EXPECT_TRUE(log.size() <= boot_log_limit && log.ends_with("second\n"));
  const auto events = decode<EventLog>(store.get(store_key::events).value().value().content).value().events;
  EXPECT_EQ(events.size(), 2000U);
  EXPECT_EQ(events.front().code, "boot_failed");
}

}  // namespace
}  // namespace neap::controller
