#pragma once

// The rules for creating, joining and leaving multicast groups: Set and Delete of an MCMemberRecord.

#include "sa/records.hpp"

namespace ibsmd::sa {

// Whether the group has the parameters that the request names, but for its lifetime and member fields.
bool agrees_with(const Query& query, const wire::McMemberRecord& parameters);
wire::McMemberRecord member_record(const Context& context, const sm::multicast::Group& group, Guid guid,
                                   const sm::multicast::Member& member);

}  // namespace ibsmd::sa
