#pragma once

// Shell commands for what a startup-script module asks of a real machine besides its runners.

#include "formats/toolkit/fields.h"

namespace neap::formats::toolkit {

// They come before the runners. `after_local_ssd` runs once those disks are mounted.
std::string installer_commands(const Fields& inputs, const std::string& after_local_ssd);
// Whether those commands see to it that playbooks can run.
bool installs_ansible(const Fields& inputs);
// For a file system's client_install_runner.
std::string client_installer(std::string_view fs_type);

}  // namespace neap::formats::toolkit
