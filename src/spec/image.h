#pragma once

// How to make a machine image, as plain values.

#include "spec/spec.h"

namespace neap {

using ImageName = Name<struct ImageNameTag>;

// A step that ends with this status is run again after a reboot, as EC2 Image Builder has it.
inline constexpr int reboot_status = 194;

enum class BuildPhase { build, validate, test };

struct BuildStep {
  std::string name;    // for messages: "the script setup.sh"
  std::string digest;  // SHA-256 of its script; without one, the step is a reboot
  BuildPhase phase = BuildPhase::build;
  std::string provides;  // "slurm" or a kernel module; the step is skipped if the image has that
  bool may_fail = false;
  int attempts = 1;
  Duration timeout{};  // none but the build's, if zero
  // Of an Image Builder component's step: later ones of the same component may quote its output by this.
  std::string output;
  bool operator==(const BuildStep&) const = default;
};

// Steps, with their scripts by digest.
struct BuildSteps {
  std::vector<BuildStep> steps;
  std::map<std::string, std::string> scripts;

  void add(BuildStep step, std::string script);
  void append(BuildSteps more);
};

struct AwsImageSettings {
  std::string region;
  std::string name;  // what the AMI's starts with, if not the image's own
  bool encrypted = false;
  std::string key;
  std::string subnet;
  std::vector<std::string> groups;
  std::string role;     // an ARN; also looked up for the user's own profile
  std::string profile;  // an ARN
  std::vector<std::string> policies;
  std::string permissions_boundary;
  bool allows_imds_v1 = false;
  Tags build_tags;
  Tags image_tags;
  std::vector<std::pair<std::string, std::string>> launchers;  // such as UserId and an account
  std::string root_device;                                     // the parent's, once it is looked up
  bool operator==(const AwsImageSettings&) const = default;
};

struct GcpImageSettings {
  std::string project;
  std::string zone;
  std::string subnetwork;  // a link or a name; the default network, if empty
  bool is_public = true;
  std::string account;  // the user's own, by its email
  std::string family;
  std::string accelerator_type;
  int accelerators = 0;
  bool operator==(const GcpImageSettings&) const = default;
};

struct ImageRecipe {
  ProviderKind provider = ProviderKind::local;
  std::string parent;  // as the file names it, until the provider has looked it up
  std::string instance_type;
  Architecture architecture = Architecture::x86_64;  // the parent's
  int disk_gib = 0;                                  // the parent's size and some room, if zero
  std::vector<BuildStep> steps;
  bool needs_slurm = true;
  bool keeps_failed_builder = false;
  Duration timeout = 3h;
  bool shares_host_network = false;  // on `local`
  AwsImageSettings aws;
  GcpImageSettings gcp;
  bool operator==(const ImageRecipe&) const = default;
};

enum class Wish { no, if_possible, yes };

// What neap itself does to an image, around the user's components.
struct ImageChores {
  bool updates_packages = false;
  bool keeps_kernel = false;
  bool installs_slurm = true;
  Wish lustre = Wish::no;
  bool nvidia = false;
  bool runs_tests = false;  // the components' own
};

std::string_view name_of(BuildPhase phase);

// What stands in a script for the output of the step with that BuildStep::output.
std::string output_mark(std::string_view step);
std::string with_outputs(std::string script, const std::map<std::string, std::string>& outputs);

}  // namespace neap
