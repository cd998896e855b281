#pragma once

#include "base/clock.h"

namespace neap::net {

// The longest pause after so many failures in a row: 100 ms after the first, doubling up to 20 s.
Duration backoff_ceiling(int failures);

// Sleeps for a random part of `ceiling`, so that callers which failed together do not return together.
void pause_up_to(Duration ceiling);

}  // namespace neap::net
