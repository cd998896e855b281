#include "provider/aws/client/haste.h"

namespace neap::provider::aws::client {
namespace {

constexpr Duration hasty_patience = 3s;
thread_local int hastes = 0;

}  // namespace

Haste::Haste() { ++hastes; }
Haste::~Haste() { --hastes; }
bool Haste::is_overdue(Duration elapsed) { return hastes > 0 && elapsed >= hasty_patience; }

}  // namespace neap::provider::aws::client
