#include "sm/election/admission.hpp"

#include "sm/election/rules.hpp"

namespace ibsmd::sm {

using wire::SmInfo;

bool Admission::is_listed(Guid peer) const {
  return std::ranges::count(config_.election.allowed_sm_guids, peer) != 0;
}

bool Admission::is_unlisted(Guid peer) const {
  return !config_.election.allowed_sm_guids.empty() && !is_listed(peer);
}

// Another make of SM would put its own partitions in force, and a stock one has none. A higher priority is
// the administrator's way to ask for that.
bool Admission::is_stranger(const Peer& peer) const {
  return !peer.edition && !is_listed(peer.guid()) && keeper_.is_partitioned() &&
         peer.info[SmInfo::kPriority] <= self_[SmInfo::kPriority];
}

bool Admission::is_admitted(const Peer& peer) const {
  if (!peer.has_our_sm_key || is_unlisted(peer.guid())) return false;
  // Two masters are worse than either, and one that we outrank hands over to us.
  if (peer.is_master()) return !is_stranger(peer) || outranks(self_, peer.info);
  return !is_stranger(peer) && (!peer.edition || keeper_.has_our_keys(peer.guid()));
}

std::vector<SmInfo> Admission::admitted() const {
  std::vector<SmInfo> result;
  for (const Peer& peer : peers_.all()) {
    if (is_admitted(peer)) result.push_back(peer.info);
  }
  return result;
}

std::vector<SmInfo> Admission::possible_superiors() const {
  std::vector<SmInfo> result;
  for (const Peer& peer : peers_.all()) {
    // Only the ports can tell whether it would be a stranger, and only a master reads them.
    const bool may_be_stranger = !peer.edition && !peer.is_master() && !is_listed(peer.guid()) &&
                                 peer.info[SmInfo::kPriority] == self_[SmInfo::kPriority];
    // Somebody chose that key, and nobody ours, so we are the newcomer.
    const bool has_better_key = !peer.has_our_sm_key && peer.is_master() && !is_unlisted(peer.guid()) &&
                                config::is_well_known(config_.keys.sm_key) && !keeper_.is_partitioned();
    if ((is_admitted(peer) && !may_be_stranger) || has_better_key) result.push_back(peer.info);
  }
  return result;
}

std::vector<Sibling> Admission::siblings() const {
  std::vector<Sibling> result;
  for (const Peer& peer : peers_.all()) {
    // One that is not active is starting, and will be met later, or stopping, and would not answer for long.
    const bool is_active = peer.info[SmInfo::kState] != wire::SmState::kNotActive;
    if (peer.edition && peer.has_our_sm_key && is_active && !is_unlisted(peer.guid()))
      result.push_back(peers_.as_sibling(peer));
  }
  return result;
}

std::vector<Admission::Complaint> Admission::complaints() const {
  std::vector<Complaint> result;
  const bool is_master = self_[SmInfo::kState] == wire::SmState::kMaster;
  for (const Peer& peer : peers_.all()) {
    // A standby keeps in touch with the master alone.
    if (!is_master && !peer.is_master()) continue;
    const std::string subject = fmt::format("the SM on {}{}", peers_.name(peer.guid()),
                                            is_master && peer.is_master() ? " is master too, and" : "");
    if (!peer.has_our_sm_key) {
      result.push_back({"keys_differ", subject + " has another SM_Key",
                        "give both the same keys.sm_key and reload, or stop one"});
    } else if (is_unlisted(peer.guid())) {
      result.push_back({"stranger", subject + " is not in election.allowed_sm_guids, so it is ignored",
                        "stop it, or add its GUID there"});
    } else if (is_master && is_stranger(peer)) {
      result.push_back(
          {"stranger",
           subject + " is not ibsmd and could open the partitions, so it is not handed the subnet",
           "stop it; if it is yours, list it and every other SM in election.allowed_sm_guids"});
    }
  }
  return result;
}

}  // namespace ibsmd::sm
