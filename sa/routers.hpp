#pragma once

#include "config/config.hpp"
#include "sm/subnet/view.hpp"

namespace ibsmd::sa {

// The port of the first route that matches the prefix, and whose router is there.
std::optional<sm::PortIndex> find_router(const sm::View& view, std::span<const config::PrefixRoute> routes,
                                         std::uint64_t prefix);

}  // namespace ibsmd::sa
