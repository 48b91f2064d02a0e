#include "sm/program/route_planner.hpp"

#include <algorithm>

#include "sm/program/table_file.hpp"
#include "vendor/job.hpp"

namespace ibsmd::sm {

using vendor::Task;

namespace {

// Adopted tables are reported if they give less than this share of the bandwidth that ours would.
constexpr double kPoorBalance = 0.95;
constexpr std::uint8_t kMostRoutingVls = 8;

routing::SharedTable without_ports(routing::SharedTable table, const routing::PortSet& ports) {
  if (ports == routing::PortSet()) return table;
  auto rest = std::make_shared<routing::Table>(*table);
  std::ranges::replace_if(*rest, [&](PortNumber port) { return routing::contains(ports, port); }, kNoRoute);
  return rest;
}

}  // namespace

Task<routing::Options> RoutePlanner::options() {
  const bool is_wanted = std::ranges::count(context_.config.routing.engines, "file") != 0;
  const std::filesystem::path path = is_wanted ? context_.config.routing.tables_file : "";
  if (!file_is_current_ && !path.empty()) {
    TableFile read;
    const std::shared_ptr<const routing::TableDump> before = file_;
    bool has_changed = false;
    vendor::Job job(context_.reactor, [&](const std::stop_token& stop) {
      read = read_table_file(path, stop);
      has_changed = read.dump && (!before || *before != *read.dump);
    });
    co_await job.finished();
    // Not before now: a sweep that is given up in the middle leaves the file unread.
    file_is_current_ = true;
    for (const config::Mistake& finding : read.findings)
      context_.log.log(read.dump ? spdlog::level::warn : spdlog::level::err, "{}", finding.text());
    if (has_changed) file_ = std::make_shared<const routing::TableDump>(std::move(*read.dump));
  }
  const config::Config& config = context_.config;
  routing::Options options;
  options.engines = config.routing.engines;
  options.roots = config.routing.roots;
  for (const auto* const ports :
       {&config.routing.order, &config.routing.compute_ports, &config.routing.io_ports})
    options.order.insert(options.order.end(), ports->begin(), ports->end());
  options.allow_credit_loops = config.routing.allow_credit_loops;
  options.max_vls = config.qos.enabled ? kMostRoutingVls : 1;
  options.file = path.empty() ? nullptr : file_;
  options.manager = context_.subnet[context_.subnet.local_port()].lid;
  co_return options;
}

Task<RoutePlanner::SharedRoutes> RoutePlanner::plan(std::shared_ptr<const routing::Graph> graph,
                                                    SharedRoutes previous) {
  const routing::Options settings = co_await options();
  routing::Outcome outcome;
  const auto compute = [&](const std::stop_token& stop) {
    outcome = routing::route(graph, settings, previous, stop);
  };
  vendor::Job job(context_.reactor, compute);
  co_await job.finished();
  co_return accept(std::move(outcome));
}

Task<RoutePlanner::SharedRoutes> RoutePlanner::adopt(const RoutableSubnet& routable,
                                                     std::vector<routing::SharedTable> tables,
                                                     const RouteMarks& marks) {
  maker_ = bear(*routable.graph, tables, marks) ? routing::Maker::kIbsmd : routing::Maker::kUnknown;
  const routing::Options settings = co_await options();
  routing::Adoption adoption;
  const auto judge = [&](const std::stop_token& stop) {
    for (std::size_t at = 0; at < tables.size(); ++at)
      tables[at] = without_ports(tables[at], routable.strays[at]);
    adoption = routing::adopt(routable.graph, settings, std::move(tables), stop, maker_);
  };
  vendor::Job job(context_.reactor, judge);
  co_await job.finished();

  // Tables do not tell the SLs that went with them, and a file of tables leaves no choice.
  const SharedRoutes& fresh = adoption.fresh.routes;
  const bool must_be_ours = fresh && (fresh->vls > 1 || fresh->engine == "file");
  if (!must_be_ours && !adoption.adopted.routes) {
    for (const std::string& reason : adoption.adopted.warnings) context_.log.warn("{}", reason);
  }
  if (must_be_ours || !adoption.adopted.routes) co_return accept(std::move(adoption.fresh));

  context_.log.info("the routes in the switches are sound, and are kept");
  if (maker_ != routing::Maker::kIbsmd && adoption.adopted_share < kPoorBalance * adoption.fresh_share) {
    context_.log.warn(
        "those routes give {:.0f}% of the bandwidth that new ones would; `ibsmctl reroute` replaces them",
        100 * adoption.adopted_share / adoption.fresh_share);
  }
  co_return accept(std::move(adoption.adopted));
}

RoutePlanner::SharedRoutes RoutePlanner::accept(routing::Outcome outcome) {
  if (!outcome.routes) {
    for (const std::string& reason : outcome.warnings)
      context_.problems.note("no routes are programmed: " + reason);
  } else if (!outcome.warnings.empty() && outcome.warnings != last_warnings_) {
    for (const std::string& warning : outcome.warnings) context_.log.warn("{}", warning);
    last_warnings_ = std::move(outcome.warnings);
  }
  return outcome.routes;
}

}  // namespace ibsmd::sm
