#include "config/fabric_values.hpp"
#include "config/opensm_files.hpp"
#include "config/text.hpp"

namespace ibsmd::config {
namespace {

// Calls `take` with the GUID that starts each line, and what follows it.
template <class Take>
void for_each_guid_line(std::string_view text, const Source& source, const Take& take) {
  for (const Line& line : content_lines(text)) {
    const auto [word, rest] = cut(line.text, " \t,");
    if (const auto guid = OneGuid::parse(word, Spelling::kOpenSm)) {
      take(line.number, *guid, rest);
    } else {
      source.refuse(line.number, cannot_be("a GUID", word, OneGuid::expected(Spelling::kOpenSm)));
    }
  }
}

}  // namespace

void read_root_guids(std::string_view text, const Source& source) {
  std::vector<Guid>& roots = source.draft.config.routing.roots;
  roots.clear();
  for_each_guid_line(text, source, [&](int line, Guid guid, std::string_view rest) {
    const std::vector<std::string_view> words = split(rest, " \t,;");
    if (!words.empty() && lower_case(words.front()).starts_with("0x"))
      source.refuse(line, "this line has two GUIDs; give each its own");
    roots.push_back(guid);
  });
  if (roots.empty()) source.warn(0, "names no root, so the routing engine will choose its own");
}

void read_node_name_map(std::string_view text, const Source& source) {
  std::map<Guid, std::string>& names = source.draft.config.node_names;
  names.clear();
  for_each_guid_line(text, source, [&](int line, Guid guid, std::string_view rest) {
    const std::size_t closing = rest.find('"', 1);
    const std::string_view name = rest.starts_with('"') ? rest.substr(1, closing - 1) : rest;
    if (name.empty() || (rest.starts_with('"') && closing == rest.npos)) {
      source.refuse(line,
                    "the name is missing or not closed; write the GUID, then the name in double quotes");
    } else if (!names.emplace(guid, name).second) {
      source.warn(line, fmt::format("{} already has a name, which it keeps; remove one of the two", guid));
    }
  });
}

}  // namespace ibsmd::config
