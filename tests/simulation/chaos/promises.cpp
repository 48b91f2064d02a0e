#include "tests/simulation/chaos/promises.hpp"

#include <ranges>

#include "tests/simulation/chaos/site.hpp"
#include "tests/simulation/chaos/violation.hpp"
#include "tests/simulation/requests.hpp"

namespace ibsmd::chaos {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToStore = 1100ms;
// Copies that are made later only make the check stricter, and following them costs time.
constexpr auto kTimeFollowed = 10s;
// Changes that are this close may be stamped in either order.
constexpr auto kStampGrain = 50ms;

}  // namespace

void Promises::acknowledge(const Seat& seat, Subject subject, bool exists) {
  const TimePoint now = site_.cluster.now();
  promises_.push_back(
      {std::move(subject), exists, &seat, seat.manager, now, {}, {{&seat, {seat.manager, now}}}});
}

void Promises::doubt(const Subject& subject) {
  promises_.push_back({.subject = subject, .made_at = site_.cluster.now()});
}

void Promises::note_reading(const Seat& seat, bool is_reload) {
  const Policy& policy = seat.file.partitions.list;
  const auto [last, is_first] = last_read_.try_emplace(&seat, policy);
  const bool is_edited = std::exchange(last->second, policy) != policy;
  const auto edit = last_edit_.find(&seat);
  // If the disk missed the last edit, the daemon takes it for a new one.
  const bool may_seem_edited = !is_reload && edit != last_edit_.end() && !edit->second->disks.contains(&seat);
  const bool is_on_master = is_reload && seat.manager->is_in(wire::SmState::kMaster);
  if (!is_edited && !may_seem_edited && !is_on_master) return;
  if (is_edited && is_reload) {
    acknowledge(seat, policy);
  } else {
    doubt(policy);
  }
  if (is_edited || may_seem_edited) last_edit_[&seat] = &promises_.back();
}

void Promises::lose_disk(const Seat& seat) {
  for (Promise& promise : promises_) {
    promise.disks.erase(&seat);
    promise.copies.erase(&seat);
  }
}

void Promises::after_event() {
  for (Promise& promise : std::views::reverse(promises_)) {
    if (site_.cluster.now() - promise.made_at > kTimeFollowed) return;
    for (const Seat& seat : site_.seats) {
      if (promise.maker != nullptr && !promise.disks.contains(&seat)) follow(promise, seat);
    }
  }
}

void Promises::follow(Promise& promise, const Seat& seat) {
  const TimePoint now = site_.cluster.now();
  if (const auto copy = promise.copies.find(&seat); copy != promise.copies.end()) {
    const support::MemoryStorage& disk = site_.cluster.disk(seat.host);
    if (!copy->second.process->is_running()) return;
    if (seat.is_hung || disk.is_full || disk.after_save) copy->second.since = now;
    if (now - copy->second.since > kTimeToStore) promise.disks.insert(&seat);
    return;
  }
  const Lid makers_lid = site_.fabric.port(promise.maker->place).lid();
  const bool has_one_master = std::ranges::count_if(site_.seats, [](const Seat& other) {
                                return other.manager->is_in(wire::SmState::kMaster);
                              }) == 1;
  const bool follows_maker = has_one_master && promise.process->is_in(wire::SmState::kMaster) &&
                             !promise.maker->manager->daemon().is_reloading() &&
                             seat.manager->is_in(wire::SmState::kStandby) &&
                             site_.fabric.port(seat.place).info[wire::PortInfo::kMasterSmLid] == makers_lid;
  if (!follows_maker) return void(promise.first_fetch.erase(&seat));
  // The second reply from now on answers a request that was sent after the change.
  const daemon::Continuity& continuity = seat.manager->daemon().continuity();
  if (continuity.mirror().last_success() != now || continuity.mirror().is_foreign()) return;
  const TimePoint first = promise.first_fetch.try_emplace(&seat, now).first->second;
  if (now > first && !continuity.is_ahead_of_master()) promise.copies[&seat] = {seat.manager, now};
}

bool Promises::has_mentioned(const Subject& subject) const {
  return std::ranges::count(promises_, subject, &Promise::subject) != 0;
}

std::vector<Promises::Service> Promises::services() const {
  std::vector<Service> all;
  for (const Promise& promise : promises_) {
    if (const auto* const service = std::get_if<Service>(&promise.subject)) all.push_back(*service);
  }
  return all;
}

void Promises::check(const Seat& master) const {
  for (auto promise = promises_.begin(); promise != promises_.end(); ++promise) {
    const bool is_last_word =
        std::ranges::count(promise + 1, promises_.end(), promise->subject, &Promise::subject) == 0;
    if (!is_last_word || promise->disks.empty()) continue;
    const std::string_view fate = promise->exists ? "is lost" : "is back";
    if (const auto* const place = std::get_if<sm::Place>(&promise->subject)) {
      require(master.manager->daemon().persistent().drained.contains(*place) == promise->exists,
              "the drain of {}[{}] {}", place->node, place->port, fate);
    } else if (const auto* const service = std::get_if<Service>(&promise->subject)) {
      require(support::find_service(site_.cluster, service->host, service->id).has_value() == promise->exists,
              "service {} {}", service->id, fate);
    } else if (const auto* const placement = std::get_if<Placement>(&promise->subject)) {
      // If SMs that were apart have each made the tenant, only the later one is kept.
      const daemon::Tenants& tenants = master.manager->daemon().settings().tenancy()->tenants;
      const auto tenant = tenants.by_key.find(placement->membership.key);
      const bool is_replaced =
          tenant != tenants.by_key.end() && tenant->second.created > placement->membership.tenant_created;
      require(is_replaced || tenants.membership(placement->port, placement->membership.key) != nullptr,
              "the place of {} in tenant {} is lost", placement->port, placement->membership.key);
    }
  }
  check_policy(master);
}

// The newest change that some disk has, or a later one. Taking the list out of a file is no change.
void Promises::check_policy(const Seat& master) const {
  std::optional<TimePoint> binding;
  for (const Promise& promise : std::views::reverse(promises_)) {
    const auto* const policy = std::get_if<Policy>(&promise.subject);
    if (policy == nullptr || !*policy) continue;
    if (binding && *binding - promise.made_at > kStampGrain) break;
    if (*policy == master.manager->daemon().settings().tenancy()->written) return;
    if (!binding && !promise.disks.empty()) binding = promise.made_at;
  }
  require(!binding, "a change of the partitions is lost");
}

}  // namespace ibsmd::chaos
