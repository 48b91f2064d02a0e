#pragma once

#include "sm/health/link_problem.hpp"
#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// Whether the link at `port` has trained to less than both of its ends support and allow.
std::optional<LinkProblem::Kind> find_shortfall(const Subnet& subnet, PortIndex port);
LinkProblem describe_shortfall(const Subnet& subnet, PortIndex port, LinkProblem::Kind kind);

// The other links that run slower than most of their like: those from the same switch to the same kind of
// device. That may be meant.
std::vector<LinkProblem> find_odd_links(const Subnet& subnet);

}  // namespace ibsmd::sm
