#pragma once

// What becomes of OpenSM's options, and NVIDIA's, where ibsmd has no setting for them.

#include <span>
#include <string_view>

namespace ibsmd::config {

enum class Support {
  kHonoured,
  kMeaningless,  // it tunes something that ibsmd does not have, or asks for what ibsmd always does
  kUnsupported,  // a warning, unless it is at its default
  kRefused,      // the same, but ignoring it would weaken isolation or keys, so it stops the start
};

struct ForeignOption {
  std::string_view name;      // in opensm.conf; or a flag's names, if it has no option
  std::string_view defaults;  // between bars, where versions differ
  Support support;
  std::string_view note;

  bool is_default(std::string_view value) const;
};

std::span<const ForeignOption> foreign_options();

// One of OpenSM's flags, other than those in options().
struct OpenSmFlag {
  std::string_view names;
  std::string_view option;  // that it sets
  std::string_view value;   // that it gives the option; empty if it takes one
};

std::span<const OpenSmFlag> opensm_flags();

}  // namespace ibsmd::config
