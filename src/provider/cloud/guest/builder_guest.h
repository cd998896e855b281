#pragma once

#include "provider/images.h"

namespace neap::provider {

// A builder that is a virtual machine with systemd.
std::unique_ptr<BuilderMachine> open_builder_guest(std::unique_ptr<ObjectStore> store);

}  // namespace neap::provider
