#pragma once

#include <string>
#include <string_view>

namespace ibsmd::sa {

// Something that hosts ask of the SA and do not get.
struct Problem {
  std::string_view kind;  // one of those that docs/admin/multicast.md lists
  std::string text;
  std::string remedy;
};

}  // namespace ibsmd::sa
