#pragma once

// Whether a reply could be true. Nothing else from the fabric is used as an index or a size.

#include "vendor/wire/attributes.hpp"
#include "vendor/wire/port_info.hpp"

namespace ibsmd::sm {

inline bool is_plausible(const wire::NodeInfo& info, bool is_local) {
  using wire::NodeInfo;
  const wire::NodeType type = info[NodeInfo::kType];
  const PortNumber first_entry = is_local && type == wire::NodeType::kSwitch ? 0 : 1;
  return type >= wire::NodeType::kAdapter && type <= wire::NodeType::kRouter &&
         info[NodeInfo::kPortCount] != 0 && info[NodeInfo::kPortCount] != kNoRoute &&
         info[NodeInfo::kLocalPort] >= first_entry &&
         info[NodeInfo::kLocalPort] <= info[NodeInfo::kPortCount] && info[NodeInfo::kNodeGuid] != Guid() &&
         info[NodeInfo::kPortGuid] != Guid();
}

inline bool is_plausible(const wire::SwitchInfo& info) { return info[wire::SwitchInfo::kLinearCap] != 0; }

inline bool is_plausible(const wire::PortInfo& info, PortNumber number) {
  using wire::PortInfo;
  const wire::PortState state = info[PortInfo::kState];
  // A switch's port 0 need not fill these fields.
  if (number == 0 || state == wire::PortState::kDown) return true;
  return state >= wire::PortState::kInit && state <= wire::PortState::kActive &&
         is_valid(info[PortInfo::kMtuCap]) && is_valid(info[PortInfo::kVlCap]);
}

}  // namespace ibsmd::sm
