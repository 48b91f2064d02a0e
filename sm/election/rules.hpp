#pragma once

// Who should be master. These rules are OpenSM's too, so the two can share a subnet.

#include <optional>
#include <span>

#include "vendor/wire/attributes.hpp"

namespace ibsmd::sm {

// The higher priority wins, and then the lower GUID.
bool outranks(const wire::SmInfo& one, const wire::SmInfo& other);

// For a discovering SM: whom it must stand by for. That is the best master if there is any, and otherwise
// the best SM that outranks it and could become one. With nobody, it is master.
std::optional<wire::SmInfo> find_superior(const wire::SmInfo& self, std::span<const wire::SmInfo> peers);

// For a master: of those that outrank it, the best master, or else the best standby.
std::optional<wire::SmInfo> find_heir(const wire::SmInfo& self, std::span<const wire::SmInfo> peers);
// For a master that is stopping: the best standby, of any rank.
std::optional<wire::SmInfo> find_best_standby(std::span<const wire::SmInfo> peers);

// Whether an SM that shows `shown` is one of ours. Under the default key, which is no secret, so is an older
// SM that hides its key or swaps its bytes: ignoring it would leave two masters.
bool is_our_key(Key ours, Key shown);

// The state that an SMInfo Set leads to; nothing if it is not valid in `state`, or from that sender.
std::optional<wire::SmState> state_after(wire::SmState state, wire::SmControl control, wire::SmState sender);

std::string_view name_of(wire::SmState state);

}  // namespace ibsmd::sm
