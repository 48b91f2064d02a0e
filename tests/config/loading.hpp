#pragma once

#include "config/assemble.hpp"
#include "scratch_file.hpp"

namespace ibsmd::config {

// Whatever OpenSM has on this machine stays out of it.
inline Loaded load(Inputs inputs) {
  if (inputs.opensm_folders == Inputs{}.opensm_folders) inputs.opensm_folders = {"/no/opensm"};
  return finish(assemble(inputs));
}

inline Config read(std::string_view text) { return load({.file = ScratchFile(text).path()}).config; }

// Each as "LINE: MESSAGE".
inline std::vector<std::string> lines_of(const Mistakes& mistakes) {
  std::vector<std::string> lines;
  for (const Mistake& mistake : mistakes)
    lines.push_back(fmt::format("{}: {}", mistake.line, mistake.message));
  return lines;
}

inline std::vector<std::string> mistakes_with(const Inputs& inputs) {
  try {
    load(inputs);
  } catch (const Error& error) {
    return lines_of(error.mistakes());
  }
  return {};
}

inline std::vector<std::string> mistakes_in_file(const std::string& path) {
  return mistakes_with({.file = path});
}

inline std::vector<std::string> mistakes_in(std::string_view text) {
  return mistakes_in_file(ScratchFile(text).path());
}

inline std::vector<std::string> warnings_in(std::string_view text) {
  return lines_of(load({.file = ScratchFile(text).path()}).warnings);
}

}  // namespace ibsmd::config
