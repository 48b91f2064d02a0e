#include "sm/program/congestion_programmer.hpp"

#include "sm/policy/congestion_settings.hpp"
#include "sm/program/audit.hpp"
#include "sm/subnet/agent_address.hpp"

namespace ibsmd::sm {
namespace {

using namespace std::chrono_literals;
using vendor::Task;

constexpr vendor::Patience kCongestionPatience{.timeout = 500ms, .retries = 1};
constexpr unsigned kMostCongestionDoublings = 5;

}  // namespace

CongestionProgrammer::CongestionProgrammer(const Services& services)
    : services_(services),
      client_(services.reactor, services.dispatcher, wire::MadClass::kCongestionControl),
      has_new_view_(services.reactor) {}

void CongestionProgrammer::follow(std::shared_ptr<const View> view) {
  const config::Config& config = services_.config;
  if (settings_ != config.congestion || key_ != config.keys.cc_key) {
    stop();
    settings_ = config.congestion;
    key_ = config.keys.cc_key;
  }
  if (!settings_.enabled || !view || view == view_) return;
  view_ = std::move(view);
  has_new_view_.raise();
  if (!task_.running()) task_ = keep_programming();
}

void CongestionProgrammer::stop() {
  task_ = {};
  view_ = nullptr;
  visits_.clear();
  has_ended_round_ = false;
}

bool CongestionProgrammer::is_settled() const {
  return has_ended_round_ &&
         std::ranges::none_of(visits_, [](const auto& entry) { return entry.second.failures == 1; });
}

// As elsewhere, a first failure is only a doubt.
std::string CongestionProgrammer::complaint() const {
  std::vector<Guid> failed;
  for (const auto& [port, last] : visits_) {
    if (last.failures > 1) failed.push_back(port);
  }
  if (failed.empty()) return "";
  return fmt::format("congestion control is not as configured on {} of the devices: {}", failed.size(),
                     visits_.at(std::ranges::min(failed)).complaint);
}

std::optional<PortIndex> CongestionProgrammer::find_running(Guid port) const {
  const auto found = view_->find_endport(port);
  if (!found) return std::nullopt;
  const Node& node = view_->subnet().node_of(*found);
  const bool is_running = node.is_switch() ? view_->table(view_->subnet()[*found].node) != nullptr
                                           : view_->subnet()[*found].state() == wire::PortState::kActive;
  const bool has_settings = node.is_switch() ? settings_.is_for_switches() : settings_.is_for_adapters();
  return is_running && has_settings && !node.is_router() && !node.is_aggregation_node() ? found
                                                                                        : std::nullopt;
}

Task<> CongestionProgrammer::keep_programming() {
  const auto visit_one = [this](Guid port) { return visit(port); };
  for (std::optional<TimePoint> next;;) {
    co_await has_new_view_.wait(next);
    erase_if(visits_, [this](const auto& entry) { return !find_running(entry.first); });
    std::vector<Guid> due;
    for (const PortIndex port : view_->endports()) {
      const Guid guid = view_->subnet()[port].guid;
      if (!find_running(guid)) continue;
      Visit& last = visits_[guid];
      const Visit fresh{view_->subnet().node_of(port).incarnation, view_->subnet()[port].lid};
      if (last.incarnation != fresh.incarnation || last.lid != fresh.lid) last = fresh;
      if (last.next <= services_.reactor.now()) due.push_back(guid);
    }
    Task<> round = vendor::for_each(services_.reactor, std::move(due), settings_.window, visit_one);
    co_await round;
    has_ended_round_ = true;
    TimePoint earliest = services_.reactor.now() + Audit::kLongestRound;
    for (const auto& [port, last] : visits_) earliest = std::min(earliest, last.next);
    next = std::max(earliest, services_.reactor.now() + 1s);
  }
}

Task<> CongestionProgrammer::visit(Guid port) {
  const auto found = find_running(port);
  const auto address = found ? agent_address(*view_, *found, services_.config) : std::nullopt;
  if (!address) co_return;
  const std::string name = view_->subnet().name(view_->subnet()[*found].node);
  Task<std::string> programming = view_->subnet().node_of(*found).is_switch()
                                      ? program(*address, switch_congestion_setting(settings_))
                                      : program_adapter(*address);
  const std::string fault = co_await programming;
  Visit& last = visits_[port];
  last.failures = fault.empty() ? 0 : last.failures + 1;
  last.complaint = fault.empty() ? "" : name + " " + fault;
  const Duration backoff = std::chrono::seconds(1 << std::min(last.failures, kMostCongestionDoublings));
  last.next = services_.reactor.now() + (fault.empty() ? Duration(Audit::kLongestRound) : backoff);
}

Task<std::string> CongestionProgrammer::program_adapter(vendor::Address address) {
  std::string fault = co_await program(address, adapter_congestion_setting(settings_));
  const std::vector<wire::CongestionTableBlock> table = congestion_table(settings_);
  for (std::uint32_t block = 0; block < table.size() && fault.empty(); ++block)
    fault = co_await program(address, table[block], block);
  co_return fault;
}

template <class Attribute, class... Block>
Task<std::string> CongestionProgrammer::program(vendor::Address address, Attribute wanted, Block... block) {
  using wire::Congestion, wire::Mad, wire::Method;
  for (const Method method : std::array{Method::kGet, Method::kSet}) {
    Mad request = Mad::request(wire::MadClass::kCongestionControl, method, Attribute::kAttribute, block...);
    request.set(Congestion::kKey, key_);
    if (method == Method::kSet) request.set(Congestion::kData, wire::Bytes<192>::from(wanted.bytes));
    const auto reply = co_await client_.ask(address, request, kCongestionPatience);
    if (!reply) co_return fmt::format("does not answer {}", Attribute::kName);
    const wire::Status status = reply->mad[Mad::kStatus];
    const auto held = Attribute::from(reply->mad[Congestion::kData].bytes);
    if (status == wire::Status::kOk && held == held.after(wanted, block...)) co_return "";
    if (status != wire::Status::kOk && method == Method::kSet)
      co_return fmt::format("refuses {} (status {:#06x})", Attribute::kName, static_cast<unsigned>(status));
  }
  co_return fmt::format("does not keep the {} that it is given", Attribute::kName);
}

}  // namespace ibsmd::sm
