#include "daemon/plan/rehearsal.hpp"

#include "sm/sweeper.hpp"
#include "vendor/job.hpp"

namespace ibsmd::daemon {
namespace {

using vendor::Task;

// It reads the whole fabric beside a master that has work of its own.
constexpr std::size_t kRehearsalWindow = 4;
constexpr unsigned kMostRehearsedSweeps = 8;

// A second master in all but its port, with its own copy of the state.
class Rehearsal final : private sm::Listener {
 public:
  explicit Rehearsal(const RehearsalInputs& inputs)
      : inputs_(inputs),
        reactor_(inputs.services.reactor),
        config_(inputs.services.config),
        dispatcher_(reactor_, pool_,
                    std::make_unique<RehearsalPort>(reactor_, inputs.services.smps,
                                                    inputs.services.dispatcher.identity(), result_.sets),
                    nullptr),
        smps_(reactor_, pool_, dispatcher_,
              {std::min(kRehearsalWindow, inputs.services.smps.limits().device_window), 2,
               config_.smps.timeout, config_.smps.retries}),
        persistent_{.m_keys = inputs.persistent.m_keys},
        archive_(inputs.archive) {
    dispatcher_.start(vendor::PortRole::kClient);
    persistent_.groups.on_change([this](Lid mlid) { sweeper_.group_changed(mlid); });
    archivist_.begin_term();
  }

  Task<std::optional<Rehearsed>> run() {
    co_await sweeper_.discover(true);
    if (!sweeper_.has_link()) co_return std::nullopt;
    // A master has all in place already, and knows that it has.
    if (inputs_.is_reload) co_await sweep();
    co_await sweeper_.read_pkeys();
    result_ = {.before = sweeper_.context().subnet};
    const config::Config before = config_;
    co_await take_settings();
    persistent_.wants_new_lids = result_.renumbers = !inputs_.is_reload && inputs_.persistent.wants_new_lids;
    persistent_.wants_new_routes = !inputs_.is_reload && inputs_.persistent.wants_new_routes;
    result_.has_new_routing =
        persistent_.wants_new_routes || (inputs_.is_reload && before.routing != config_.routing);
    co_await sweep();

    const auto& routes = sweeper_.planned_routes();
    result_.has_new_routing |= routes && (routes->vls > 1 || routes->engine == "file");
    result_.has_written_partitions = config_.partitions.list.has_value();
    result_.adaptive_switches = sweeper_.adaptive_switches().size();
    result_.problems = sweeper_.context().problems.descriptions();
    result_.after = sweeper_.context().subnet;
    co_return std::move(result_);
  }

 private:
  Task<> take_settings() {
    const Settings settings =
        inputs_.settings.preview(*inputs_.file, inputs_.is_reload, sweeper_.context().subnet);
    const TenantChunks tenants = tenant_chunks(archive_);
    config::Config resolved;
    const auto work = [&](const std::stop_token&) {
      resolved = resolve(*inputs_.file, settings, tenants).config;
    };
    vendor::Job job(reactor_, work);
    co_await job.finished();
    config_ = std::move(resolved);
    sweeper_.reconfigure();
  }

  Task<> sweep() {
    for (unsigned count = 0; count < kMostRehearsedSweeps && sweeper_.has_demand(); ++count) {
      co_await sweeper_.program();
      // A sweep that met a failure, or restarted a link, is followed by another.
      if (sweeper_.has_work()) co_await sweeper_.discover(true);
    }
  }

  void on_view(std::shared_ptr<const sm::View> view) override {
    archivist_.restore_registrations(*view);
    administrator_.publish(std::move(view));
  }
  void on_state(wire::SmState /*state*/) override {}
  void on_link_down() override {}
  void on_link_up() override {}
  void on_appointed(std::uint8_t /*priority*/) override {}
  void on_sweep(const sm::SweepReport& /*report*/) override {}
  void on_cables(const sm::CableChanges& /*changes*/) override {}
  void on_trap(const wire::Notice& /*notice*/) override {}
  void on_guid_to_lid_changed() override {}
  Task<> before_programming(const sm::Subnet& /*subnet*/) override { co_return; }
  Task<> before_standing_in() override { co_return; }
  void on_stand_in(std::shared_ptr<const sm::View> /*view*/) override {}
  void on_stand_in_outdated() override {}
  Task<> before_handover() override { co_return; }

  sm::Services services() { return {reactor_, dispatcher_, smps_, config_, log_, persistent_.m_keys}; }

  const RehearsalInputs& inputs_;
  vendor::Reactor& reactor_;
  Log log_{"rehearsal"};  // with no sink
  config::Config config_;
  Rehearsed result_;
  vendor::MadPool pool_{4 * kRehearsalWindow};
  vendor::Dispatcher dispatcher_;
  vendor::Vl15Queue smps_;
  sm::PersistentState persistent_;
  sa::Administrator administrator_{reactor_, dispatcher_, smps_, persistent_.groups, config_, log_};
  sm::LinkHealth health_{services(), persistent_.held_down, [] {}};
  Archive archive_;
  Replica replica_{archive_, reactor_.clock(), 0};
  Archivist archivist_{archive_, replica_, persistent_, administrator_, health_, log_};
  sm::Sweeper sweeper_{services(), persistent_, *this};
};

}  // namespace

Task<std::optional<Rehearsed>> rehearse(RehearsalInputs inputs) {
  const auto rehearsal = std::make_unique<Rehearsal>(inputs);
  std::optional<Rehearsed> result = co_await rehearsal->run();
  // It may have ended within a call from its own dispatcher, which must return before it is destroyed.
  co_await vendor::Delay(inputs.services.reactor);
  co_return result;
}

}  // namespace ibsmd::daemon
