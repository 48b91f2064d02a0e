#include "sm/program/table_file.hpp"

#include <fmt/core.h>

#include "config/file.hpp"

namespace ibsmd::sm {
namespace {

// A dump has a line for each LID on each switch, so it is far larger than other files, and is read in pieces.
constexpr config::FileLimits kTableFileLimits{.mebibytes = 4096};

}  // namespace

TableFile read_table_file(const std::filesystem::path& file, const std::stop_token& stop) {
  config::Mistake failure;
  try {
    routing::TableDumpParser parser;
    config::read_pieces(file, kTableFileLimits, [&](std::string_view piece) {
      parser.feed(piece);
      return !stop.stop_requested();
    });
    if (stop.stop_requested()) return {};
    TableFile result{parser.finish()};
    if (const auto [count, first_line] = parser.stray_lines(); count != 0) {
      const std::string more = count == 1 ? "" : fmt::format(", as are {} more like it", count - 1);
      result.findings.push_back(
          {file, static_cast<int>(first_line),
           fmt::format("this line is neither a heading nor an entry, and is skipped{}; check "
                       "that the dump is whole",
                       more)});
    }
    return result;
  } catch (const config::Error& error) {
    failure = error.mistakes().front();
  } catch (const routing::BadTableDump& error) {
    failure = {file, 0, error.what()};
  }
  failure.message += "; the engine named file cannot use it";
  return {std::nullopt, {failure}};
}

}  // namespace ibsmd::sm
