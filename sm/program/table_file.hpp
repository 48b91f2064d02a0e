#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>

#include "config/mistake.hpp"
#include "sm/routing/table_dump.hpp"

namespace ibsmd::sm {

// What comes of reading routing.tables_file.
struct TableFile {
  std::optional<routing::TableDump> dump;  // nothing if the file cannot be used, or if reading was stopped
  config::Mistakes findings;               // the lines that were skipped, or why it cannot be used
};

TableFile read_table_file(const std::filesystem::path& file, const std::stop_token& stop = {});

}  // namespace ibsmd::sm
