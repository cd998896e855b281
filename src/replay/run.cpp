#include "replay/run.h"

#include "replay/controller.h"

namespace neap::replay {

History run(const Scenario& scenario, const Estate& estate, std::span<const Task> tasks) {
  const Time start = tasks.empty() ? Time() : tasks.front().job->submitted;
  Calendar calendar;
  Meter meter(estate, start);
  Slurmctld slurmctld(estate, tasks, calendar, meter);
  Controller controller(scenario, estate, slurmctld, calendar, meter);
  int next = 0;
  const auto next_moment = [&] {
    return std::min({next < std::ssize(tasks) ? tasks[next].job->submitted : Time::max(),
                     calendar.empty() ? Time::max() : calendar.top().at, slurmctld.next_cap_change()});
  };
  // The cluster is up when the first job comes.
  for (Time now = start - scenario.boot_time - 1s; now != Time::max(); now = next_moment()) {
    slurmctld.advance(now);
    meter.advance(now);
    for (; next < std::ssize(tasks) && tasks[next].job->submitted == now; ++next) slurmctld.submit(next);
    while (!calendar.empty() && calendar.top().at == now) {
      const Appointment appointment = calendar.top();
      calendar.pop();
      slurmctld.keep(appointment);
      controller.keep(appointment);
    }
    controller.plan(now);
  }
  return {slurmctld.take_turns(), meter.finish(), meter.timeline(), meter.peak_nodes()};
}

}  // namespace neap::replay
