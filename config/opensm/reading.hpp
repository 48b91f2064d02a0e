#pragma once

// Where OpenSM reads the same text otherwise than ibsmd, a site has been living with OpenSM's reading.

#include <optional>
#include <string>
#include <string_view>

#include "config/draft.hpp"
#include "config/opensm/options.hpp"

namespace ibsmd::config {

// What it would do to a running fabric to follow ibsmd's reading.
enum class Stakes { kHarmless, kAccessOrTraffic };

// Each completes a sentence.
struct Readings {
  std::string ours;     // "ibsmd would ..."
  std::string opensms;  // "OpenSM ..."
  std::string remedy;
};

// A warning, or a mistake if access or traffic is at stake.
void report_readings(const Source& source, int line, Stakes stakes, const Readings& readings);

// OpenSM programs none of a partitions.conf in which it meets an error.
inline constexpr std::string_view kOpenSmDropsPartitions =
    "rejects the whole file, and makes every port a full member of the default partition";
inline constexpr std::string_view kOpenSmDropsPolicy = "rejects the whole file, and applies no QoS policy";

// What OpenSM takes from a line of opensm.conf that ibsmd takes for `option`, spelt so that ibsmd reads it
// alike. Nothing if OpenSM skips the line.
std::optional<std::string> opensm_value_in(std::string_view line, std::string_view option);

// The same for the value of one of OpenSM's flags.
std::optional<std::string> opensm_value_of_flag(std::string_view text, std::string_view option);

// Reports it if the two values of an option come to different settings. `opensms` is nothing for the default.
void compare_readings(std::string_view option, const OpenSmValue& ours,
                      const std::optional<std::string>& opensms, Draft& draft);

// Something that an editor has left in a file, and that plain_text() undoes but OpenSM does not.
struct Blemish {
  int line = 0;
  std::string_view what;
};

// Whether OpenSM's reader of a format takes the CR of a Windows line end for a blank.
enum class CarriageReturn { kIsBlank, kIsText };

// The first that stands outside comments.
std::optional<Blemish> find_blemish(std::string_view bytes, CarriageReturn carriage_return);

}  // namespace ibsmd::config
