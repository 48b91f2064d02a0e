// The view that a master leaves on disk when it stops, so that a restart soon after can answer at once.
#pragma once

#include "daemon/ha/view/view_image.hpp"
#include "vendor/clock.hpp"

namespace ibsmd::daemon {

ByteString encode_view_file(const sm::View& view, WallTime now);
// Nothing if it is damaged, of another format, or too old. It only ever saves time.
std::optional<ViewImage> decode_view_file(ByteView file, WallTime now);

}  // namespace ibsmd::daemon
