#pragma once

#include <condition_variable>
#include <memory>
#include <thread>

#include "provider/node_environment.h"
#include "slurm/config.h"

namespace neap::agent {

// On the head: keeps slurmdbd and its database running, and asks now and then whether they answer. It has a thread of
// its own, because all that can take long, and nothing else must wait for it.
class Books {
 public:
  struct Wish {
    Accounting accounting;
    std::optional<std::string> password;
    bool operator==(const Wish&) const = default;
  };

  Books(std::unique_ptr<provider::NodeEnvironment> environment, ClusterName cluster, slurm::Installation slurm,
        slurm::Site site);

  void follow(Wish wish);
  // Whether slurmdbd answers as the latest wish has it. None if that is not known by the deadline.
  std::optional<Result<>> standing(Deadline deadline = Deadline(0s));

 private:
  void attend(const std::stop_token& stop);
  Result<> set_up(const Wish& wish);
  Result<> start_slurmdbd(const Wish& wish, const Account& owner);
  Result<> ask(const Wish& wish) const;
  bool is_outdated();

  const std::unique_ptr<provider::NodeEnvironment> environment_;
  const ClusterName cluster_;
  const slurm::Installation slurm_;
  const slurm::Site site_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Wish> wish_;
  bool has_news_ = false;
  std::optional<Result<>> standing_;
  std::jthread thread_;
};

}  // namespace neap::agent
