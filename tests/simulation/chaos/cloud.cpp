#include "tests/simulation/chaos/cloud.hpp"

#include <fmt/ranges.h>

#include "tests/simulation/chaos/site.hpp"
#include "tests/simulation/chaos/violation.hpp"
#include "vendor/sim/forwarding.hpp"

namespace ibsmd::chaos {

Cloud::KeyPair Cloud::keys_of_tenant(std::size_t tenant) {
  return tenant == 0 ? KeyPair{PKey(0x12), PKey(0x13)} : KeyPair{PKey(0x22), PKey(0x23)};
}

Cloud::~Cloud() {
  if (console_) console_->manager.before_end = nullptr;
}

void Cloud::give_command(Seat& seat) {
  if (!site_.takes_commands || (console_ && console_->command.running())) return;
  const std::size_t tenant = site_.dice.below(site_.has_guests ? 3 : 2);
  KeyPair keys = tenant == 2 ? kGuestKeys : keys_of_tenant(tenant);
  if (site_.dice.chance(0.5)) std::swap(keys[0], keys[1]);
  const Guid port =
      tenant == 2 ? site_.any_of(kGuests) : site_.fabric.port(site_.any_of(site_.tenants[tenant].hosts)).guid;
  const daemon::Tenants& now = seat.manager->daemon().settings().tenancy()->tenants;
  const bool can_move = now.membership(port, keys[1]) != nullptr && now.find(keys[0]) != nullptr;
  const std::string verb = site_.dice.chance(0.1)    ? "delete"
                           : site_.dice.chance(0.15) ? "remove"
                           : can_move                ? "move"
                                                     : "add";
  const auto text = [](auto value) { return fmt::format("{}", value); };
  site_.tell(fmt::format("  {} {}, tenant {}", verb, port, keys[0]));
  if (verb == "add" || verb == "move") note_attempt(port, keys[0]);
  site_.promises.doubt(Promises::Placement{port});
  if (verb == "delete") {
    for (const Guid member : ever_put_in_[keys[0]]) site_.promises.doubt(Promises::Placement{member});
  }

  if (console_) console_->manager.before_end = nullptr;
  console_.emplace(*seat.manager);
  seat.manager->before_end = [this] { console_.reset(); };
  console_->command = run(seat,
                          {{"command", "tenant " + verb},
                           {"tenant", text(keys[0])},
                           {"to", text(keys[0])},
                           {"from", text(keys[1])},
                           {"hosts", text(port)},
                           {"create", ""}},
                          port);
}

vendor::Task<> Cloud::run(Seat& seat, control::Arguments arguments, Guid port) {
  const PKey key(static_cast<std::uint16_t>(std::stoi(arguments.at("to"), nullptr, 16)));
  vendor::Task<control::Reply> running = console_->controller.carry_out(arguments);
  const control::Reply reply = co_await running;
  site_.tell(fmt::format("{} answers {:.200}", seat.host, reply.json));
  const daemon::Membership* const held =
      seat.manager->daemon().settings().tenancy()->tenants.membership(port, key);
  if (!reply.is_refusal && held != nullptr && reply.json.find(R"("changes":[])") == std::string::npos)
    site_.promises.acknowledge(seat, Promises::Placement{port, *held});
}

void Cloud::note_attempt(Guid port, PKey key) {
  std::set<Guid>& members = ever_put_in_[key];
  members.insert(port);
  for (const sim::PortRef one : site_.hosts) {
    for (const sim::PortRef other : site_.hosts) {
      if (members.contains(site_.fabric.port(one).guid) && members.contains(site_.fabric.port(other).guid))
        site_.ever_allowed.emplace(one, other);
    }
  }
}

void Cloud::change_guest() {
  if (!site_.has_guests) return;
  const std::size_t number = site_.dice.below(kGuests.size());
  const Guid guest = kGuests.at(number);
  if (const auto old = guests_.extract(guest))
    site_.fabric.set_virtual_port(old.mapped().first, old.mapped().second, Guid());
  if (site_.dice.chance(0.2)) return site_.tell(fmt::format("  {} goes", guest));
  const std::pair place(site_.any_of(site_.hosts), static_cast<std::uint16_t>(1 + site_.dice.below(2)));
  std::erase_if(guests_, [&](const auto& entry) { return entry.second == place; });
  guests_[guest] = place;
  site_.tell(
      fmt::format("  {} is port {} of {}", guest, place.second, site_.fabric.node(place.first.node).name));
  site_.fabric.set_virtual_port(place.first, place.second, guest, number % 2 == 0);
}

void Cloud::check_guests_are_apart() const {
  for (const auto& [guid, place] : guests_) {
    const sim::VirtualPort& guest = site_.fabric.virtual_port(place.first, place.second);
    if (site_.tenants.empty() || guest.state != wire::PortState::kActive) continue;
    std::size_t tenants = 0;
    for (const PKey key : guest.pkeys) {
      if (key == PKey() || key == partition_of(kDefaultPKey)) continue;
      const auto members = ever_put_in_.find(partition_of(key));
      require(members != ever_put_in_.end() && members->second.contains(guid) && ++tenants == 1,
              "guest {} is Active, and holds the P_Keys {}", guid, fmt::join(guest.pkeys, " "));
    }
  }
}

void Cloud::check_guests_are_served(const daemon::Tenants& tenants) const {
  for (const auto& [guid, place] : guests_) {
    const sim::VirtualPort& guest = site_.fabric.virtual_port(place.first, place.second);
    require(guest.state == wire::PortState::kActive, "guest {} is not Active", guid);
    for (const PKey key : kGuestKeys) {
      require((tenants.membership(guid, key) != nullptr) ==
                  (std::ranges::count(guest.pkeys, as_full_member(key)) != 0),
              "guest {} is wrong about P_Key {}", guid, key);
    }
    if (!guest.needs_lid) continue;
    for (const sim::PortRef from : site_.hosts) {
      const sim::Trace trace = follow_lid(site_.fabric.nodes(), from, guest.lid, std::nullopt);
      require(trace.arrived() && trace.end.node == place.first.node, "the LID of guest {} is not reached",
              guid);
    }
  }
}

}  // namespace ibsmd::chaos
