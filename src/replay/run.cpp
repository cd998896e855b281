#include "replay/run.h"

#include "replay/controller.h"

namespace neap::replay {

History run(const Scenario& scenario, const Estate& estate, std::span<const Task> tasks, const Prices& /*prices*/) {
  const Time start = tasks.empty() ? Time() : tasks.front().job->submitted;
  Calendar calendar;
  Meter meter(estate, start);
  Slurmctld slurmctld(estate, tasks, calendar, meter);
  Controller controller(scenario, estate, slurmctld, calendar, meter);
  // The cluster is up when the first job comes.
  calendar.push({start - scenario.boot_time - 1s, Happening::planning});

  for (int next = 0; !calendar.empty() || next < std::ssize(tasks);) {
    const Time submission = next < std::ssize(tasks) ? tasks[next].job->submitted : Time::max();
    const Time now = calendar.empty() ? submission : std::min(submission, calendar.top().at);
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
