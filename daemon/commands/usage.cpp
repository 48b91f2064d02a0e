#include "daemon/commands/usage.hpp"

namespace ibsmd::control {

std::string name_in_request(std::string_view spelling) {
  return std::string(spelling.substr(spelling.find_first_not_of('-')));
}

}  // namespace ibsmd::control
