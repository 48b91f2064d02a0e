// What may slow a job down. A job goes at the pace of its slowest host, so a host's own link weighs most.
// Congestion is often the effect of another cause, and so weighs little.

#include <cmath>

#include "daemon/control/flow.hpp"
#include "daemon/control/naming.hpp"
#include "daemon/control/queries/job.hpp"

namespace ibsmd::control {
namespace {

constexpr double kHostDown = 1;
constexpr double kSlowHostLink = 0.7;
constexpr double kFaultyCable = 0.6;
constexpr double kSlowTrunk = 0.3;
constexpr double kCongestion = 0.1;
constexpr double kFewErrors = 0.02;
constexpr std::chrono::minutes kLifeOfErrors{15};

class CauseFinder {
 public:
  CauseFinder(const Snapshot& now, const sm::Baseline& baseline, const JobFootprint& job)
      : now_(now), subnet_(now.subnet()), baseline_(baseline), job_(job), levels_(tree_levels(*now.view)) {
    for (const Problem& problem : now.problems) {
      if (std::ranges::count(sm::LinkProblem::kKindNames, problem.kind) == 0) continue;
      for (const sm::Place end : problem.ends) faults_.emplace(end, &problem);
    }
    for (const sm::PortIndex port : job.ports) leaves_.insert(subnet_[subnet_[port].peer].node);
  }

  std::vector<Cause> run() && {
    look_at_hosts();
    look_at_what_is_gone();
    for (sm::PortIndex port; port.value < subnet_.port_slots(); ++port.value) {
      if (!subnet_[port].linked()) continue;
      if (job_.loads.leaving(port) != 0) look_for_congestion(port);
      if (!subnet_.is_trunk(port)) continue;
      if (job_.loads.on_cable(port) == 0) look_at_unused_trunk(port);
      if (job_.loads.on_cable(port) != 0 && port < subnet_[port].peer) look_at_cable(port, kSlowTrunk);
    }
    for (const auto& [node, loss] : losses_) tell_loss(node, loss);
    std::ranges::stable_sort(causes_, std::greater(), &Cause::weight);
    return std::move(causes_);
  }

 private:
  struct Loss {
    std::uint64_t mbps = 0;
    std::vector<std::string> cables;
    std::vector<sm::Place> ends;
  };

  void add(double weight, std::string kind, sm::PortIndex port, const std::string& symptom,
           std::string remedy) {
    causes_.push_back({{std::move(kind),
                        cable_name(subnet_, port) + ' ' + symptom,
                        std::move(remedy),
                        {subnet_.place(port), subnet_.place(subnet_[port].peer)}},
                       weight});
  }

  const Problem* fault_at(sm::PortIndex port) const {
    const auto found = faults_.find(subnet_.place(port));
    return found == faults_.end() ? nullptr : found->second;
  }

  void look_at_hosts() {
    std::vector<Rate> rates;
    rates.reserve(job_.ports.size());
    for (const sm::PortIndex port : job_.ports) rates.push_back(subnet_[port].rate);
    std::ranges::sort(rates);
    for (const sm::PortIndex port : job_.ports) {
      const Rate usual = rates[rates.size() / 2];
      const double shortfall = 1 - static_cast<double>(subnet_[port].rate.value) / std::max(usual.value, 1U);
      const double weight = kSlowHostLink + std::max(shortfall, 0.0) / 5;
      if (subnet_[port].state() != wire::PortState::kActive) {
        add(kHostDown, "host_down", port, "is not Active", "`ibsmctl ports` says why");
      } else if (shortfall > 0 && fault_at(port) == nullptr) {
        add(weight, "slow", port,
            fmt::format("runs at {:g} Gb/s, while most of the job's links run at {:g}",
                        in_gbps(subnet_[port].rate), in_gbps(usual)),
            "check its cable, or leave that host out of such jobs");
      } else {
        look_at_cable(port, weight);
      }
    }
  }

  void look_at_cable(sm::PortIndex port, double weight_if_slow) {
    if (const Problem* const fault = fault_at(port)) {
      const bool is_slow = fault->kind == "narrow" || fault->kind == "slow";
      return causes_.push_back({*fault, is_slow ? weight_if_slow : kFaultyCable});
    }
    for (const sm::PortIndex end : {port, subnet_[port].peer}) {
      const sm::PortTally* const tally = now_.tally(end);
      if (tally == nullptr || !tally->erred_at() || now_.steady_time - *tally->erred_at() > kLifeOfErrors)
        continue;
      return add(kFewErrors, "errors", end,
                 fmt::format("has had {}, the last {:.0f} s ago",
                             text::counted(tally->errors().physical(), "error", "errors"),
                             in_seconds(now_.steady_time - *tally->erred_at())),
                 "if they go on, clean and reseat both ends");
    }
  }

  void look_for_congestion(sm::PortIndex port) {
    const Flow flow = flow_out_of(now_, port);
    if (!flow.is_congested) return;
    add(kCongestion + std::log10(*flow.wait_per_second / sm::kCongestedTicksPerSecond) / 50, "congested",
        port,
        fmt::format(
            "is congested: it waits {:.3g} ticks a second to send, and carries {} of the job's routes",
            *flow.wait_per_second, job_.loads.leaving(port)),
        subnet_.is_edge_port(port) ? "that host takes data in too slowly, or many send to it at once"
                                   : "see what else is busy with `ibsmctl top`");
  }

  void look_at_what_is_gone() {
    const sm::Wiring& known = baseline_.wiring;
    std::set<std::uint32_t> have_hosts;
    for (const sm::Wiring::Cable& cable : known.cables) {
      if (!known.is_trunk(cable)) have_hosts.insert({cable.ends[0].node, cable.ends[1].node});
    }
    for (const sm::Wiring::Cable& cable : known.cables) {
      const auto since = baseline_.gone_since(known.place(cable.ends[0]));
      for (std::size_t side = 0; since && side < 2 && !known.is_laid(cable, subnet_); ++side) {
        const sm::Wiring::End near = cable.ends.at(side);
        const sm::Wiring::End far = cable.ends.at(1 - side);
        const std::string gone =
            fmt::format("{}[{}] - {}[{}] has been down since {}", known.node_of(near).name, near.port,
                        known.node_of(far).name, far.port, time_text(*since));
        const auto port = subnet_.find_port(known.place(near));
        if (port && subnet_[*port].linked()) continue;
        if (job_.adapters.contains(known.node_of(near).guid)) {
          causes_.push_back({{"host_down",
                              gone,
                              "check the host and its cable",
                              {known.place(near), known.place(far)},
                              since},
                             kHostDown});
        } else if (port && known.is_trunk(cable) &&
                   would_serve(subnet_[*port].node, known.node_of(far).guid, have_hosts.contains(far.node))) {
          note_loss(*port, known.place(far), cable.speed.rate, gone);
        }
      }
    }
  }

  void look_at_unused_trunk(sm::PortIndex port) {
    const sm::PortIndex peer = subnet_[port].peer;
    const auto is_in = [&](const std::set<sm::Place>& places) {
      return places.contains(subnet_.place(port)) || places.contains(subnet_.place(peer)) ||
             places.contains({subnet_.node_of(peer).guid(), 0});
    };
    const bool is_drained = is_in(now_.drained);
    if ((!is_drained && !is_in(now_.held_down)) ||
        !would_serve(subnet_[port].node, subnet_.node_of(peer).guid(), false))
      return;
    const Problem* const fault = fault_at(port);
    note_loss(port, subnet_.place(peer), subnet_[port].rate,
              fault != nullptr ? fault->text : cable_name(subnet_, port) + " is drained");
  }

  std::optional<int> level_of(Guid node) const {
    const auto found = levels_.find(node);
    return found == levels_.end() ? std::nullopt : std::optional(found->second);
  }

  // In a tree, a cable would serve the job if it leads up from a switch that the job's routes leave upwards.
  // Elsewhere, only the cables of the job's own switches are taken to.
  bool would_serve(sm::NodeIndex node, Guid far, bool has_far_hosts) const {
    const auto level = level_of(subnet_[node].guid());
    const bool is_own = leaves_.contains(node);
    if (!is_own && (!level || (level_of(far) ? level_of(far) <= level : has_far_hosts))) return false;
    for (const sm::PortIndex port : subnet_.ports_with_hosts(node)) {
      if (!subnet_.is_trunk(port) || job_.loads.leaving(port) == 0) continue;
      if (is_own || level_of(subnet_.node_of(subnet_[port].peer).guid()) > level) return true;
    }
    return false;
  }

  void note_loss(sm::PortIndex port, sm::Place far, Rate rate, std::string text) {
    Loss& loss = losses_[subnet_[port].node];
    loss.mbps += rate.value;
    loss.cables.push_back(std::move(text));
    loss.ends.insert(loss.ends.end(), {subnet_.place(port), far});
  }

  void tell_loss(sm::NodeIndex node, const Loss& loss) {
    const auto level = level_of(subnet_[node].guid());
    std::uint64_t all = loss.mbps;
    for (const sm::PortIndex port : subnet_.ports_with_hosts(node)) {
      if (!subnet_.is_trunk(port) || std::ranges::count(loss.ends, subnet_.place(port)) != 0) continue;
      if (!level || level_of(subnet_.node_of(subnet_[port].peer).guid()) > level)
        all += subnet_[port].rate.value;
    }
    const double share =
        static_cast<double>(loss.mbps) / static_cast<double>(std::max<std::uint64_t>(all, 1));
    causes_.push_back(
        {{"lost_uplink",
          fmt::format("{} lacks {:.0f}% of its uplinks: {}", subnet_.name(node), 100 * share,
                      text::first_few(loss.cables)),
          "the job's routes share what is left; see `ibsmctl problems`", loss.ends, std::nullopt, loss.mbps},
         std::min(share, kFaultyCable)});
  }

  const Snapshot& now_;
  const sm::Subnet& subnet_;
  const sm::Baseline& baseline_;
  const JobFootprint& job_;
  std::map<Guid, int> levels_;
  std::map<sm::Place, const Problem*> faults_;
  std::set<sm::NodeIndex> leaves_;
  std::map<sm::NodeIndex, Loss> losses_;
  std::vector<Cause> causes_;
};

}  // namespace

std::vector<Cause> find_causes(const Snapshot& now, const sm::Baseline& baseline, const JobFootprint& job) {
  return CauseFinder(now, baseline, job).run();
}

}  // namespace ibsmd::control
