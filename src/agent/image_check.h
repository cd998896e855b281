#pragma once

#include "protocol/image_documents.h"
#include "provider/node_environment.h"
#include "slurm/installation.h"

namespace neap::agent {

struct ImageSlurm {
  slurm::Installation installation;
  slurm::Version version;
};

// What every node needs of its image: a Slurm that is new enough, munge, and their accounts.
Result<ImageSlurm> inspect_image();

// Adds to `report` what would stop the cluster's nodes if they booted this machine's image.
Result<> check_against(const ImageRecord& record, provider::NodeEnvironment& environment, BuilderReport& report);

}  // namespace neap::agent
