#include "config/guid_files.hpp"

#include "config/mistake.hpp"
#include "config/text.hpp"
#include "config/values.hpp"

namespace ibsmd::config {

std::vector<Guid> read_guid_list(const std::filesystem::path& file) {
  const std::string text = read_text_file(file);
  std::vector<Guid> guids;
  Mistakes mistakes;
  for (const Line& line : content_lines(text)) {
    const std::string_view word = line.text.substr(0, line.text.find_first_of(" \t"));
    if (const auto guid = Hex64::parse(word, Spelling::kOpenSm)) {
      guids.emplace_back(*guid);
    } else {
      mistakes.push_back({file, line.number, excerpt(word) + " is not a GUID; write " + Hex64::expected({})});
    }
  }
  if (!mistakes.empty()) throw Error(std::move(mistakes));
  return guids;
}

}  // namespace ibsmd::config
