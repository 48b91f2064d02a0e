#include "sa/solicited_nodes.hpp"

#include <algorithm>

namespace ibsmd::sa {
namespace {

using sm::multicast::SolicitedJoin;

constexpr std::uint64_t kAddressBits = 0xFF'FFFF;
constexpr std::uint64_t kSharedFlag = std::uint64_t{2} << 52;
// Beyond the bits of any address, and so the last in a member's list.
constexpr std::uint32_t kForgottenAddresses = kAddressBits + 1;

std::uint32_t address_in(Gid mgid) { return static_cast<std::uint32_t>(mgid.guid.value & kAddressBits); }

wire::JoinState forgotten_state(const sm::multicast::Member& member) {
  if (member.solicited.empty()) return member.state;
  return member.solicited.back().address == kForgottenAddresses ? member.solicited.back().state : 0;
}

}  // namespace

bool is_solicited_node(Gid mgid) {
  return (mgid.prefix & 0xFFF0'FFFF'0000'FFFF) == 0xFF10'601B'0000'0000 &&
         (mgid.guid.value & ~kAddressBits) == 0x1'FF00'0000;
}

Gid shared_mgid_of(Gid solicited_node) {
  return {solicited_node.prefix | kSharedFlag, Guid(solicited_node.guid.value & ~kAddressBits)};
}

bool is_shared_mgid(Gid mgid) {
  return is_solicited_node({mgid.prefix ^ kSharedFlag, mgid.guid}) && address_in(mgid) == 0;
}

const sm::multicast::Group* find_carrier(const sm::multicast::Groups& groups, Gid mgid) {
  const sm::multicast::Group* const own = groups.find(mgid);
  return own == nullptr && is_solicited_node(mgid) ? groups.find(shared_mgid_of(mgid)) : own;
}

wire::JoinState solicited_state(const sm::multicast::Member& member, Gid mgid) {
  if (is_shared_mgid(mgid)) return forgotten_state(member);
  const auto join = std::ranges::lower_bound(member.solicited, address_in(mgid), {}, &SolicitedJoin::address);
  const bool is_known = join != member.solicited.end() && join->address == address_in(mgid);
  return is_known ? join->state : forgotten_state(member);
}

void set_solicited_state(sm::multicast::Member& member, Gid mgid, wire::JoinState state) {
  std::vector<SolicitedJoin>& joins = member.solicited;
  if (joins.empty() && member.state != 0) joins.push_back({kForgottenAddresses, member.state});
  auto place = std::ranges::lower_bound(joins, address_in(mgid), {}, &SolicitedJoin::address);
  if (place != joins.end() && place->address == address_in(mgid)) place = joins.erase(place);
  if (state != 0) joins.insert(place, {address_in(mgid), state});
  member.state = 0;
  for (const SolicitedJoin& join : joins) member.state |= join.state;
}

std::vector<Gid> solicited_mgids(const sm::multicast::Member& member, Gid shared_mgid) {
  std::vector<Gid> mgids;
  for (const SolicitedJoin& join : member.solicited) {
    if (join.address == kForgottenAddresses) continue;
    mgids.push_back({shared_mgid.prefix ^ kSharedFlag, Guid(shared_mgid.guid.value | join.address)});
  }
  if (forgotten_state(member) != 0) mgids.push_back(shared_mgid);
  return mgids;
}

}  // namespace ibsmd::sa
