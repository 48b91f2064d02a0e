#pragma once

#include "config/draft.hpp"

namespace ibsmd::config {

// Reports values that are each within their range, but cannot work together or on a real fabric.
void check_consistency(Draft& draft);

}  // namespace ibsmd::config
