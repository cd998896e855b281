#pragma once

#include "agent/boot.h"

namespace neap::agent {

// Starts it and waits until it `works`. If it ends first, the error quotes its log and offers `fix`.
Result<> start_and_await(Boot& boot, const provider::Service& service, const std::function<bool()>& works,
                         std::string fix);

// The lines of a daemon's log that tell most about why it ended.
std::string complaint_in(std::string_view log);

// If it has reached `limit`, moves what it holds to a file of its name and ".1", over what that held.
void trim_log(const Path& log, off_t limit);
// Keeps each daemon's log, and one older part of it, within bounds.
void trim_logs();

}  // namespace neap::agent
