#pragma once

#include "config/subnet_settings.hpp"
#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// The settings that the running ports show, each as most of them have it. A cold fabric shows none.
config::SettingTexts running_settings(const Subnet& subnet);

}  // namespace ibsmd::sm
