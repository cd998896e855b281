#pragma once

// What a verb has to show, before it is text or JSON.

#include <variant>

#include "base/process.h"
#include "deploy/deployer.h"
#include "fleet/impact.h"

namespace neap::replay {
struct Study;
}

namespace neap::cli {

struct FileView {
  std::string path;
  std::string format;
  Spec spec;
};

struct WrittenView {
  std::string path;
  std::vector<provider::Found> made;  // a network for the cluster
  std::string removal;                // the command that deletes it
};

// For an hour.
struct CostRange {
  Cost idle;
  Cost full;
  Caps caps;
};

struct PlanView {
  ClusterName name;
  provider::Location location;
  std::vector<deploy::Step> steps;
  std::vector<provider::Endpoint> endpoints;
  std::vector<fleet::Change> changes;  // to a cluster that runs
  std::vector<slurm::JobId> jobs;      // on nodes that go, or stranded
  std::optional<CostRange> cost;       // none on this machine, unless there is a price file
};

struct ClusterView {
  ClusterName name;
  provider::Location location;
  Status status;
  std::optional<std::vector<deploy::Step>> steps;  // what `up` has just done
  std::vector<fleet::Change> changes;
};

struct ListView {
  std::vector<ClusterView> clusters;
};

inline constexpr std::string_view reason_for_keeping =
    "shared storage is kept; the next up adopts it, and down --delete-data deletes it";

struct ReceiptView {
  std::string label;  // whose resources they were
  deploy::Receipt receipt;
  std::string_view why_kept = reason_for_keeping;
  std::optional<Estimate> monthly;  // of what is kept
};

struct LeftoversView {
  std::vector<std::string> places;  // where it looked
  std::vector<std::pair<provider::Location, provider::Remains>> remains;
};

struct LogView {
  NodeName node;
  std::string log;
};

struct CommandView {
  Output output;
};

// Its findings are the answer, and go to standard output.
struct AnswerView {};

struct AuditView {
  Capacity capacity;
  std::vector<NodeName> cured;
};

struct EventsView {
  std::vector<Event> events;
};

struct MessageView {
  std::string message;
};

struct ImageView {
  std::string name;
  provider::Location location;
  std::string state;
  std::string id;
  std::string parent;
  std::string started;
  std::string step;  // of a build that is under way
  std::string builder;
  std::string kernel;
  std::vector<std::string> modules;
  std::string slurm;
  std::vector<Finding> findings;
};

struct ImagesView {
  std::vector<ImageView> images;
};

struct ReplayView {
  std::shared_ptr<const replay::Study> study;
  bool lists_jobs = false;
  std::string page;  // where it was written, if at all
};

struct Outcome {
  bool ok = true;
  std::vector<Finding> findings;
  std::variant<std::monostate, FileView, WrittenView, PlanView, ClusterView, ListView, ReceiptView, LogView,
               CommandView, AnswerView, AuditView, EventsView, MessageView, ImageView, ImagesView, LeftoversView,
               ReplayView>
      view;
};

inline Outcome failed(std::vector<Finding> findings) { return {.ok = false, .findings = std::move(findings)}; }

}  // namespace neap::cli
