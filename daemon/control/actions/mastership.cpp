// priority and handover: choosing which SM is master. Each waits for its outcome.

#include <fmt/format.h>

#include "daemon/control/running.hpp"
#include "sm/election/rules.hpp"
#include "vendor/text/node_names.hpp"

namespace ibsmd::control {
namespace {

using namespace std::chrono_literals;
using vendor::Task;
using wire::SmInfo;
using wire::SmState;

constexpr auto kLongestHandover = 15s;
// Long enough for an heir that is outranked to give the subnet back.
constexpr auto kHandoverTrial = 2s;
constexpr std::uint8_t kTopPriority = 15;

SmInfo choose_heir(const sm::SubnetManager& manager, const std::string& wanted) {
  std::vector<SmInfo> matches;
  std::vector<std::string> standbys;
  const auto view = manager.view();
  for (const SmInfo& peer : manager.managers()) {
    if (peer[SmInfo::kState] != SmState::kStandby) continue;
    const Guid guid = peer[SmInfo::kGuid];
    const std::string name = manager.name_of_manager(guid);
    standbys.push_back(fmt::format("{} ({})", name, guid));
    const auto port = view ? view->find_endport(guid) : std::nullopt;
    const auto number = parse_number(wanted);
    const bool has_number =
        number == guid.value || (port && (number == view->subnet()[*port].lid.value ||
                                          number == view->subnet().node_of(*port).guid().value));
    if (wanted.empty() || has_number || wanted == name || wanted == text::server_name(text::short_name(name)))
      matches.push_back(peer);
  }
  if (standbys.empty()) throw Refusal("there is no standby to hand over to; start ibsmd on another host");
  if (matches.empty() || (!wanted.empty() && matches.size() > 1))
    throw Refusal("'{}' does not name one standby; choose from {}", wanted, fmt::join(standbys, ", "));
  return sm::find_best_standby(matches).value();
}

// Changes the priorities as little as lets the heir outrank every SM. Ours gives way first, since any make
// of SM respects that, and only ibsmd raises its own when asked.
void rank_first(SmInfo& heir, SmInfo& self, std::vector<SmInfo> managers) {
  while (!sm::outranks(heir, self) && self[SmInfo::kPriority] > 0)
    self.set(SmInfo::kPriority, static_cast<std::uint8_t>(self[SmInfo::kPriority] - 1));
  managers.front() = self;
  for (const SmInfo& other : managers) {
    while (sm::outranks(other, heir)) {
      if (heir[SmInfo::kPriority] == kTopPriority)
        throw Refusal("the SM on {} has the top priority and would take over; lower it first",
                      other[SmInfo::kGuid]);
      heir.set(SmInfo::kPriority, static_cast<std::uint8_t>(heir[SmInfo::kPriority] + 1));
    }
  }
}

bool is_master(const sm::SubnetManager& manager, Guid guid) {
  return std::ranges::any_of(manager.managers(), [&](const SmInfo& info) {
    return info[SmInfo::kGuid] == guid && info[SmInfo::kState] == SmState::kMaster;
  });
}

}  // namespace

Running command::Priority::run(Controller& controller) const {
  daemon::Daemon& daemon = controller.daemon();
  const std::uint8_t before = daemon.config().election.priority;
  if (priority) {
    const auto wanted = parse_number(*priority);
    if (!wanted || *wanted > kTopPriority)
      co_return failure(fmt::format("the priority cannot be '{}'; give 0 to {}", *priority, kTopPriority));
    controller.announce("priority", fmt::format("priority changed from {} to {}", before, *wanted));
    daemon.set_priority(static_cast<std::uint8_t>(*wanted));
  }
  const std::vector<SmInfo> managers = daemon.manager().managers();
  const auto heir = sm::find_heir(managers.front(), managers);
  const auto has_due_role = [&] {
    return daemon.manager().state() == (heir ? SmState::kStandby : SmState::kMaster);
  };
  Task<bool> election = controller.journal().wait_until(has_due_role, priority ? kLongestHandover : 0s);
  co_await election;
  co_return success({{"priority", daemon.config().election.priority},
                     {"previous", before},
                     {"role", sm::name_of(daemon.manager().state())}});
}

Running command::Handover::run(Controller& controller) const {
  sm::SubnetManager& manager = controller.daemon().manager();
  SmInfo self = manager.sm_info();
  const std::uint8_t own_priority = self[SmInfo::kPriority];
  SmInfo heir;
  try {
    heir = choose_heir(manager, standby.value_or(""));
    rank_first(heir, self, manager.managers());
  } catch (const Refusal& refusal) {
    co_return failure(refusal.what());
  }
  const Guid guid = heir[SmInfo::kGuid];
  const std::string name = manager.name_of_manager(guid);
  controller.announce("handover", "handing the subnet over to " + name);
  controller.daemon().set_priority(self[SmInfo::kPriority]);
  manager.appoint(guid, heir[SmInfo::kPriority]);

  const auto has_yielded = [&] { return manager.state() != SmState::kMaster; };
  Task<bool> yielding = controller.journal().wait_until(has_yielded, kLongestHandover);
  if (const bool is_in_time = co_await yielding; !is_in_time)
    co_return failure("the handover is waiting for a sweep to end; see `ibsmctl events --follow`");
  co_await vendor::Delay(controller.daemon().reactor(), kHandoverTrial);
  if (!is_master(manager, guid)) {
    controller.daemon().set_priority(own_priority);
    co_return failure(
        fmt::format("{} has not stayed master; read its log, and give it the highest priority", name));
  }
  co_return success({{"master", name},
                     {"port_guid", text_of(guid)},
                     {"master_priority", heir[SmInfo::kPriority]},
                     {"priority", self[SmInfo::kPriority]}});
}

}  // namespace ibsmd::control
