#include "daemon/ctl/render/phrases.hpp"

namespace ibsmd::control {

std::string counted(double count, std::string_view one, std::string_view many) {
  return fmt::format("{:.0f} {}", count, count == 1 ? one : many);
}

std::string problems_hint(double count) {
  return counted(count, "problem", "problems") + "; see `ibsmctl problems`";
}

std::string sweep_text(const Json& sweep) {
  return fmt::format("{} and {} in {:.3f} s",
                     counted(number(sweep, "table_blocks"), "table block", "table blocks"),
                     counted(number(sweep, "smps"), "SMP", "SMPs"), number(sweep, "seconds"));
}

std::string problem_lines(const json::array& problems) {
  std::vector<Row> rows;
  for (const Json& problem : problems) {
    rows.push_back({text(problem, "kind"), text(problem, "text")});
    if (text(problem, "remedy") != "-") rows.push_back({"", "-> " + text(problem, "remedy")});
  }
  return aligned(rows);
}

std::string more_text(std::size_t all, std::size_t shown) {
  return all > shown ? fmt::format("... and {} more (--json lists all)\n", all - shown) : "";
}

}  // namespace ibsmd::control
