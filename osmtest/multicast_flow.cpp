#include "osmtest/forwarding.hpp"
#include "osmtest/membership.hpp"

namespace ibsmd::osmtest {
namespace {

// Each change is followed from every member, so the work grows with the square of this.
constexpr std::size_t kMostGuests = 6;

void require_delivery(Trial& trial, Lid mlid, const std::vector<const Station*>& members,
                      const Station& sender) {
  std::set<const Station*> receivers = multicast_receivers(trial.session, sender, mlid);
  for (const Station* member : members) {
    require(member == &sender || receivers.erase(member) != 0,
            "a packet from {} to MLID {:#x} misses {}, a member", sender.name(), mlid.value, member->name());
  }
  for (const Station* stranger : receivers) {
    // With no switch between them, nothing could keep it away.
    require(stranger == sender.sockets.at(sender.endport()).peer,
            "a packet from {} to MLID {:#x} reaches {}, which is no member", sender.name(), mlid.value,
            stranger->name());
  }
}

void await_tree(Trial& trial, Lid mlid, const std::vector<const Station*>& members) {
  trial.session.eventually([&] {
    for (const Station* sender : members) require_delivery(trial, mlid, members, *sender);
  });
}

}  // namespace

std::string check_multicast(Trial& trial) {
  if (trial.self().is_switch()) throw Skip("it must be run on a host");
  std::vector<const Station*> guests = trial.sample_peers(trial.first_pkey());
  if (guests.empty()) throw Skip("this port's first partition has no other host to join");
  guests.resize(std::min(guests.size(), kMostGuests));

  const Membership group = create_private_group(trial);
  const Lid mlid = group[Membership::kMlid];
  std::vector<const Station*> members{&trial.self()};
  for (const Station* guest : guests) {
    const Membership joined = join(trial, membership_of(*guest, group), kMemberMask);
    require(joined[Membership::kMlid] == mlid, "{} is given another MLID than its group's", guest->name());
    members.push_back(guest);
    await_tree(trial, mlid, members);
  }
  for (const Station* guest : guests) {
    leave(trial, membership_of(*guest, group));
    std::erase(members, guest);
    await_tree(trial, mlid, members);
  }
  leave(trial, group);
  trial.session.eventually([&] {
    require(!is_on_record(trial, group, wire::mask_of(Membership::kMgid)),
            "group {} outlives its last member", group[Membership::kMgid]);
  });
  return fmt::format("the switches' tables followed the joins and leaves of {} hosts", guests.size() + 1);
}

}  // namespace ibsmd::osmtest
