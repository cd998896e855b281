#include "controller/endpoints.h"

#include "base/log.h"
#include "base/process.h"
#include "protocol/layout.h"

namespace neap::controller {
namespace {

Failure no_route(const net::Request& request) {
  return fail("no_route",
              fmt::format("the controller has no route {} {}", request.method, request.target.substr(0, 80)),
              "run the same release of neap on every node");
}

int status_for(const Error& error) {
  if (error.code == "try_again" || error.code == "system") return 503;
  if (error.code == "enrolment_refused" || error.code == "not_a_node") return 403;
  return error.code == "no_route" ? 404 : 400;
}

void answer_failure(const Result<>& served, const net::Reply& reply) {
  if (!served) reply.send({.status = status_for(served.error()), .body = encode(served.error())});
}

Result<> serve_node(Roster& roster, const net::Request& request, const net::Peer& peer, const net::Reply& reply) {
  if (request.target == route::enrol) {
    const auto answer = [reply, address = peer.address](const Result<Admission>& admission) {
      if (admission) return reply.send({.body = encode(*admission)});
      if (admission.error().code != "try_again") log("refused {}: {}", address, admission.error().cause);
      answer_failure(Failure(admission.error()), reply);
    };
    if (const auto taken = roster.enrol(NEAP_TRY(decode<Enrolment>(request.body)), peer, answer); !taken)
      answer(Failure(taken.error()));
    return {};
  }
  if (!peer.certified_name) return fail("not_a_node", "only an enrolled node may ask that", "enrol first");
  const InstanceId instance(*peer.certified_name);
  if (request.target == route::watch) return roster.watch(instance, NEAP_TRY(decode<Watch>(request.body)), reply);
  if (request.target != route::report) return no_route(request);
  const Report report = NEAP_TRY(decode<Report>(request.body));
  NEAP_TRY(roster.report(instance, report));
  // After its boot an agent seldom reports, but after an update all do at once.
  const bool closes = report.state.phase != Phase::booting && roster.size() > net::Patience().crowd;
  reply.send({.headers = closes ? net::Headers{{"connection", "close"}} : net::Headers{}});
  return {};
}

// `held` lives as long as someone is fetching it.
Result<> serve_program(Architecture architecture, std::weak_ptr<const std::string>& held, const net::Reply& reply) {
  auto program = held.lock();
  const Path file = architecture == own_architecture ? own_program : layout::foreign_program;
  if (!program) held = program = std::make_shared<const std::string>(NEAP_TRY(read_file(file)));
  reply.send({.shared_body = program});
  return {};
}

Result<> serve_hook(Roster& roster, const net::Request& request, const net::Reply& reply) {
  if (request.target == route::prolog) return roster.await_nodes(NEAP_TRY(decode<JobStart>(request.body)), reply);
  if (request.target != route::wake) return no_route(request);
  roster.wake();
  reply.send({});
  return {};
}

}  // namespace

net::Handler node_endpoint(Roster& roster) {
  auto programs = std::make_shared<std::map<Architecture, std::weak_ptr<const std::string>>>();
  return [&roster, programs](const net::Request& request, const net::Peer& peer, const net::Reply& reply) {
    for (const Architecture architecture : all_architectures) {
      if (request.target == route::program_for(architecture))
        return answer_failure(serve_program(architecture, (*programs)[architecture], reply), reply);
    }
    answer_failure(serve_node(roster, request, peer, reply), reply);
  };
}

net::Handler hook_endpoint(Roster& roster) {
  return [&roster](const net::Request& request, const net::Peer&, const net::Reply& reply) {
    answer_failure(serve_hook(roster, request, reply), reply);
  };
}

net::Handler metrics_endpoint(std::function<std::string()> render) {
  return [render = std::move(render)](const net::Request& request, const net::Peer&, const net::Reply& reply) {
    if (request.target != "/metrics") return reply.send({.status = 404, .body = "see /metrics\n"});
    reply.send({.headers = {{"content-type", "text/plain; version=0.0.4"}}, .body = render()});
  };
}

}  // namespace neap::controller
