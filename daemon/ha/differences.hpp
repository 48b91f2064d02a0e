#pragma once

#include "config/subnet_settings.hpp"

namespace ibsmd::daemon {

// What follows the setting's key in a message, such as "is 1 in the file, but 0 in force". It shows no
// secret.
std::string describe_difference(const config::SubnetSetting& setting, bool is_in_file,
                                const config::Config& file, const config::Config& in_force);

}  // namespace ibsmd::daemon
