#include "sa/administrator.hpp"

#include "sa/alias_keeper.hpp"
#include "sa/group_keeper.hpp"
#include "sa/reporter.hpp"
#include "sa/scheduler.hpp"
#include "sm/subnet/pkeys.hpp"

namespace ibsmd::sa {

constexpr wire::MadClass kClass = wire::MadClass::kSubnetAdministration;

namespace {

void drop_services_of_former_members(Context& context) {
  std::vector<ServiceIdentity> lost;
  for (const auto& [identity, service] : context.services.all()) {
    const auto owner = context.view->find_endport(service.owner);
    if (owner && sm::has_left(context.view->subnet()[*owner], identity.pkey)) lost.push_back(identity);
  }
  for (const ServiceIdentity& identity : lost) context.services.put(identity, std::nullopt);
}

}  // namespace

struct Administrator::Parts {
  Parts(vendor::Reactor& reactor, vendor::Dispatcher& dispatcher, vendor::Vl15Queue& smps,
        sm::multicast::Groups& groups, const config::Config& config, Log& unthrottled_log)
      : log(unthrottled_log, reactor.clock()),
        context{reactor, smps, config, log, groups},
        client(reactor, dispatcher, kClass),
        reporter(context, client),
        group_keeper(context, reporter),
        alias_keeper(context),
        scheduler(context, {group_keeper, alias_keeper, reporter}, dispatcher) {}

  ThrottledLog log;
  Context context;
  vendor::GmpClient client;
  Reporter reporter;
  GroupKeeper group_keeper;
  AliasKeeper alias_keeper;
  Scheduler scheduler;
};

Administrator::Administrator(vendor::Reactor& reactor, vendor::Dispatcher& dispatcher,
                             vendor::Vl15Queue& smps, sm::multicast::Groups& groups,
                             const config::Config& config, Log& log)
    : parts_(std::make_unique<Parts>(reactor, dispatcher, smps, groups, config, log)) {
  dispatcher.on_request(kClass, std::nullopt,
                        [this](vendor::MadBuffer request) { parts_->scheduler.admit(std::move(request)); });
}

Administrator::~Administrator() = default;

void Administrator::publish(std::shared_ptr<const sm::View> view) {
  const auto before = std::exchange(parts_->context.view, std::move(view));
  parts_->reporter.follow(before.get());
  parts_->group_keeper.follow(before.get());
  parts_->context.path_policy.follow(parts_->context.config);
  drop_services_of_former_members(parts_->context);
  parts_->alias_keeper.follow();
}

void Administrator::withdraw() {
  parts_->scheduler.clear();
  parts_->alias_keeper.stop();
  parts_->group_keeper.stop();
  parts_->reporter.stop();
  parts_->context.view = nullptr;
}

void Administrator::forward_trap(const wire::Notice& notice) { parts_->reporter.forward(notice); }

void Administrator::set_manager_source(ManagerSource source) { parts_->context.managers = std::move(source); }

std::vector<Problem> Administrator::problems() const {
  return parts_->context.view ? parts_->group_keeper.problems() : std::vector<Problem>();
}

void Administrator::on_reregistration_wanted(std::function<void(const std::vector<Guid>&)> handler) {
  parts_->context.ask_to_register = std::move(handler);
}

void Administrator::expect_renewals(Duration within) { parts_->group_keeper.renewals().expect(within); }

void Administrator::note_members_to_renew() { parts_->group_keeper.renewals().note_members(); }

Context& Administrator::context() { return parts_->context; }

void Administrator::restore_alias(AliasSlot slot, Guid alias) { parts_->alias_keeper.put(slot, alias); }

const Counters& Administrator::counters() const { return parts_->context.counters; }

vendor::GmpClient& Administrator::client() { return parts_->client; }

}  // namespace ibsmd::sa
