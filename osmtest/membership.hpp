#pragma once

// Joins and leaves that disturb no membership which was there before.

#include "osmtest/flows.hpp"

namespace ibsmd::osmtest {

using Membership = wire::McMemberRecord;

inline constexpr wire::ComponentMask kMemberMask =
    wire::mask_of(Membership::kMgid, Membership::kPortGid, Membership::kJoinState);
inline constexpr wire::ComponentMask kCreationMask =
    kMemberMask | wire::mask_of(Membership::kQKey, Membership::kPKey, Membership::kSl, Membership::kFlowLabel,
                                Membership::kTrafficClass, Membership::kMtuSelector, Membership::kMtu,
                                Membership::kRateSelector, Membership::kRate);

// The record of `member` in the group that `parameters` describes.
Membership membership_of(const Station& member, Membership parameters,
                         wire::JoinState state = wire::kFullMember);
// The parameters of a group that no protocol uses, and that any port of the partition can join.
Membership private_group(std::uint64_t number, PKey partition);
wire::Mad leave_request(const Membership& held);
// Whether the SA has a record that matches in the masked components.
bool is_on_record(Trial& trial, const Membership& like, wire::ComponentMask mask);

// Checks and returns the SA's reply. Unless leave() follows, the membership ends with the flow.
Membership join(Trial& trial, const Membership& wanted, wire::ComponentMask mask);
// For a state that the port already holds, and must keep.
Membership join_again(Trial& trial, const Membership& wanted, wire::ComponentMask mask);
void leave(Trial& trial, const Membership& held);

// Creates one, in the first partition, that nobody else knows of.
Membership create_private_group(Trial& trial);

}  // namespace ibsmd::osmtest
