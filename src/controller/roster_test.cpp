#include "controller/roster.h"

#include "base/testing.h"

namespace neap::controller {
namespace {

struct Letterbox final : net::Reply::Channel {
  void send(net::Response given) override { response = std::move(given); }
  bool abandoned() const override { return false; }
  Update update() const {
    return decode<Update>(response->body + (response->shared_body ? *response->shared_body : "")).value();
  }
  std::optional<net::Response> response;
};

fleet::Binding binding_of(int number) {
  const std::string name = number == 0 ? head_node.text() : fmt::format("n-{}", number);
  return {.node = NodeName(name),
          .instance = InstanceId(name),
          .address = Address(fmt::format("10.0.{}.{}", number / 256, number % 256)),
          .joined = true,
          .role = number == 0 ? Role::head : Role::compute};
}

// So large that no agent is answered for an address alone while a test runs.
class RosterTest : public testing::Test {
 protected:
  static constexpr int size = 600;

  void SetUp() override {
    roster_.emplace(load_or_make_secrets(volume_.path()).value(), LedgerFiles::open(volume_.path()).value());
    fleet::Goal goal{.config = "config"};
    fleet::Records records;
    for (int number = 0; number <= size; ++number) goal.group.dynamic_nodes.push_back(binding_of(number).node);
    for (int number = 0; number < size; ++number) records.bindings.push_back(binding_of(number));
    ASSERT_OK(roster_->record(records));
    fleet::Agenda agenda{.goals = {goal}};
    agenda.scheduling.boot_timeout = 1h;
    roster_->serve(std::make_shared<const fleet::Agenda>(agenda));
  }

  std::shared_ptr<Letterbox> watch(int number, const HostsCursor& cursor, std::string config = "config") {
    auto box = std::make_shared<Letterbox>();
    const Watch asked{.hosts = cursor, .config_digest = std::move(config)};
    EXPECT_TRUE(roster_->watch(binding_of(number).instance, asked, net::Reply(box)).has_value());
    return box;
  }

  std::shared_ptr<Letterbox> start_job(std::string id, std::string nodes) {
    auto box = std::make_shared<Letterbox>();
    EXPECT_TRUE(roster_->await_nodes({.job = std::move(id), .nodes = std::move(nodes)}, net::Reply(box)).has_value());
    return box;
  }

  ScratchDirectory volume_;
  std::optional<Roster> roster_;
};

TEST_F(RosterTest, AgentsShareOneTextOfTheTableAndHearOfAnAddressWhenTheyNeedIt) {
  const auto booting = watch(1, {}, "");
  const auto restarted = watch(2, {.epoch = "another", .version = 7});
  ASSERT_TRUE(booting->response->shared_body);
  EXPECT_EQ(booting->response->shared_body, restarted->response->shared_body);
  EXPECT_EQ(booting->update().assignment->digest, "config");
  const HostsDelta table = booting->update().hosts;
  EXPECT_TRUE(table.complete && std::ssize(table.addresses) == size && !restarted->update().assignment);

  const auto head = watch(0, table.reaches);
  const auto peer = watch(1, table.reaches);
  const auto later_peer = watch(2, table.reaches);
  const auto bystander = watch(3, table.reaches);
  const auto job = start_job("1", "n-[1,600]");
  ASSERT_OK(roster_->record({.bindings = {binding_of(size)}}));
  ASSERT_TRUE(head->response && peer->response);
  EXPECT_FALSE(later_peer->response || bystander->response || job->response);
  const HostsDelta news = peer->update().hosts;
  EXPECT_EQ(news.addresses, (std::map<NodeName, Address>{{binding_of(size).node, binding_of(size).address}}));
  const auto later_job = start_job("2", "n-[2,600]");
  EXPECT_TRUE(later_peer->response);

  watch(size, news.reaches);
  watch(1, table.reaches);
  EXPECT_FALSE(job->response);
  watch(1, news.reaches);
  EXPECT_TRUE(job->response && !later_job->response);
  roster_->release_abandoned_jobs({}, now() + 1s);
  EXPECT_TRUE(later_job->response);
  EXPECT_FALSE(watch(2, table.reaches)->response);
}

TEST_F(RosterTest, AJobOfSeveralNodesStartsWhenEachHasAnsweredAnew) {
  const HostsCursor known = watch(1, {})->update().hosts.reaches;
  const auto first = watch(1, known);
  const auto second = watch(2, known);
  EXPECT_TRUE(start_job("1", "n-1")->response);
  EXPECT_FALSE(first->response);

  const auto job = start_job("2", "n-[1-2]");
  ASSERT_TRUE(first->response && second->response);
  const auto answered = watch(1, known);
  ASSERT_OK(roster_->record({.bindings = {binding_of(3)}}));
  EXPECT_FALSE(job->response || answered->response);
  watch(2, known);
  EXPECT_TRUE(job->response);
}

TEST_F(RosterTest, OfTwoKeysThatComeTogetherOnlyTheFirstIsAdmitted) {
  std::vector<std::string> answers;
  const auto enrol = [&](int number, const std::string& key) {
    const auto note = [&](const Result<Admission>& each) {
      answers.push_back(each ? each->node.text() : each.error().code);
    };
    ASSERT_OK(roster_->enrol({binding_of(number).instance, key}, {binding_of(number).address, 700}, note));
  };
  const auto new_key = [] { return net::public_key_of(net::make_private_key().value()).value().text(); };
  const std::string first = new_key();
  enrol(1, first);
  enrol(1, new_key());
  enrol(1, first);
  enrol(2, "no key");
  enrol(3, new_key());
  roster_->attend(0s);
  EXPECT_EQ(answers, (std::vector<std::string>{"bad_key", "enrolment_refused", "n-1", "n-1", "n-3"}));
  // From a plan that was made before.
  ASSERT_OK(roster_->record({.bindings = {binding_of(1)}}));
  EXPECT_EQ(LedgerFiles::open(volume_.path())->ledger().bindings.at(binding_of(1).node).key,
            net::fingerprint_of(net::PublicKey(first))->text());
}

}  // namespace
}  // namespace neap::controller
