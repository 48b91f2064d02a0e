#pragma once

// What a sweep would find and decide, taken straight from a simulated fabric.

#include "sm/subnet/view.hpp"
#include "vendor/sim/node.hpp"

namespace ibsmd::sa_test {

// LIDs follow the order of the nodes. Every link is Active, and every port has the default P_Key.
sm::Subnet survey(const sim::Nodes& nodes, sim::PortRef origin, std::uint8_t lmc = 0);
std::shared_ptr<const routing::Routes> route(const sm::Subnet& subnet);

}  // namespace ibsmd::sa_test
