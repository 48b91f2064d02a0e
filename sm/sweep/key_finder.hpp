#pragma once

#include "sm/context.hpp"

namespace ibsmd::sm {

// Reads from a port whose M_Key is not certain. A wrong key may be met with silence, and the port may hold
// any key that was ever configured: an earlier run can have died half-way through a change.
class KeyFinder {
 public:
  explicit KeyFinder(Context& context);

  // The key to try first on whatever is beyond a port.
  Key likeliest_beyond(PortIndex port) const;

  // Tries the request's own key, and then the others. The one that worked is left in the request.
  template <class Attribute>
  vendor::Task<vendor::SmpReply<Attribute>> get(vendor::SmpRequest& request, KeyHolder holder) {
    request.attribute = Attribute::kAttribute;
    const vendor::SmpReply<wire::SmpData> reply = co_await get_with_any_key(request, holder);
    co_return vendor::SmpReply<Attribute>{reply, Attribute::from(reply.data.bytes)};
  }

  // The key that Sets need, given a PortInfo that `request` has just fetched. Zero if it stays hidden.
  vendor::Task<Key> key_for_sets(vendor::SmpRequest request, Guid endport, wire::PortInfo info);

 private:
  vendor::Task<vendor::SmpReply<wire::SmpData>> get_with_any_key(vendor::SmpRequest& request,
                                                                 KeyHolder holder);

  Context& context_;
  Key last_good_;                  // of the shared keys
  bool has_met_imported_ = false;  // since then
};

inline KeyHolder holder_beyond(const Subnet& subnet, PortIndex port) {
  return {subnet[subnet.endport_of(port)].guid, subnet[port].number};
}

}  // namespace ibsmd::sm
