#include "agent/enrolment.h"

#include "protocol/layout.h"

namespace neap::agent {
namespace {

// Kept before it is used, so that a repeated enrolment shows the same one.
Result<net::PrivateKey> load_or_make_key(const Path& file) {
  if (auto kept = NEAP_TRY(read_file_if_present(file))) return net::PrivateKey(*std::move(kept));
  net::PrivateKey key = NEAP_TRY(net::make_private_key());
  NEAP_TRY(write_atomically(file, key.text(), {.mode = 0600, .durable = true}));
  return key;
}

Result<std::string> apply(net::PinnedServer server, const Enrolment& enrolment, Deadline deadline) {
  server.from_privileged_port = true;
  net::Client controller(server);
  Result<std::string> answer;
  const auto settled = [&] {
    answer = ask(controller, route::enrol, encode(enrolment), 15s);
    return answer || answer.error().code == "enrolment_refused";
  };
  // Brisk at first, when the controller is only a listing behind.
  if (!wait_until(settled, Deadline(std::min<Duration>(2s, deadline.left())))) wait_until(settled, deadline, 2s);
  return answer;
}

}  // namespace

Result<std::string> ask(net::Client& controller, std::string_view route, std::string body, Duration timeout) {
  net::Response response = NEAP_TRY(controller.send({.target = std::string(route), .body = std::move(body)}, timeout));
  if (response.status == 200) return std::move(response.body);
  if (auto error = decode<Error>(response.body)) return Failure(*std::move(error));
  return fail("controller", fmt::format("the controller answered with status {}", response.status),
              "read /var/log/neap/controller.log on the head node");
}

Result<Membership> enrol(const BootData& boot, const InstanceId& instance, Deadline deadline) {
  // By instance, since an image made from a node would carry that node's folder.
  const Path folder = Path(layout::agent_state) / instance.text();
  NEAP_TRY(make_directory(folder, 0700));
  const net::PrivateKey key = NEAP_TRY(load_or_make_key(folder / "node.key"));
  net::PinnedServer server{
      .address = boot.controller, .port = layout::controller_port, .fingerprint = net::Fingerprint(boot.fingerprint)};
  auto admission = NEAP_TRY(read_document<Admission>(folder / "admission.json"));
  if (!admission) {
    const Enrolment enrolment{.instance = instance, .public_key = NEAP_TRY(net::public_key_of(key)).text()};
    admission = NEAP_TRY(decode<Admission>(NEAP_TRY(apply(server, enrolment, deadline))));
    NEAP_TRY(write_atomically(folder / "admission.json", encode(*admission), {.durable = true}));
  }
  server.identity = {.key = key, .certificate = net::Certificate(admission->certificate)};
  return Membership{.node = admission->node, .controller = std::move(server)};
}

}  // namespace neap::agent
