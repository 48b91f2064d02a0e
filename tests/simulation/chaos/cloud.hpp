#pragma once

#include "daemon/control/controller.hpp"
#include "tests/simulation/cluster.hpp"

namespace ibsmd::chaos {

class Site;
struct Seat;

// What a cloud does to a site: it moves hosts between tenants by command, and makes virtual ports.
// Each of the site's tenants has two tenants made by command for its hosts, and the guests have two more.
class Cloud {
 public:
  using KeyPair = std::array<PKey, 2>;
  static constexpr KeyPair kGuestKeys{PKey(0x42), PKey(0x43)};
  static constexpr std::array kGuests{Guid(0xF0), Guid(0xF1), Guid(0xF2), Guid(0xF3)};
  static KeyPair keys_of_tenant(std::size_t tenant);

  explicit Cloud(Site& site) : site_(site) {}
  ~Cloud();
  Cloud(const Cloud&) = delete;
  Cloud& operator=(const Cloud&) = delete;

  // Starts one, unless the last is still running.
  void give_command(Seat& seat);
  // Makes, moves or removes one.
  void change_guest();

  // Each throws a Violation.
  void check_guests_are_apart() const;
  void check_guests_are_served(const daemon::Tenants& tenants) const;

 private:
  struct Console {
    explicit Console(support::Manager& process) : manager(process), controller(process.daemon(), log) {}

    support::Manager& manager;
    Log log{"control"};
    control::Controller controller;
    vendor::Task<> command;
  };

  vendor::Task<> run(Seat& seat, control::Arguments arguments, Guid port);
  void note_attempt(Guid port, PKey key);

  Site& site_;
  std::optional<Console> console_;
  std::map<PKey, std::set<Guid>> ever_put_in_;
  std::map<Guid, std::pair<sim::PortRef, std::uint16_t>> guests_;
};

}  // namespace ibsmd::chaos
