#pragma once

// Configuring a small fabric without the daemon.

#include "tests/support/client.hpp"

namespace ibsmd::support {

// Reads a port's PortInfo, lets `change` alter a Set that would change nothing, and sends that.
std::optional<wire::Status> change_port(Client& client, sim::PortRef port,
                                        const std::function<void(wire::PortInfo&)>& change);
// Changes one entry of a switch's linear table.
void set_route(Client& client, sim::NodeId node, Lid lid, PortNumber out);

// Brings a cold fabric to Active, with `master` as the SM's port: LIDs from 1 in the order of the nodes,
// and shortest routes with no regard for balance or credit loops. Throws if a Set fails.
void set_up_plainly(World& world, sim::PortRef master);

}  // namespace ibsmd::support
