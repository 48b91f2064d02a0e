#include "tests/fuzz/bed.hpp"

#include <iostream>

#include <boost/crc.hpp>

#include "tests/fuzz/sa_requests.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::fuzz {
namespace {

constexpr Key kSecretSmKey{0x5EC2'E701'9A3B'71C5};
constexpr Key kSecretSaKey{0x5EC2'E702'4D86'E1F3};
constexpr Key kSecretMKey{0x5EC2'E703'B759'2C6D};
// The upper half of a transaction ID, which no agent of the fabric has.
constexpr std::uint64_t kInjected = 0xF022'F022;

std::vector<config::Partition> tenants() {
  using config::Membership;
  return {{.name = "Default",
           .key = PKey(0x7FFF),
           .members = {{{.switches = true, .descriptions = {"h1"}}, Membership::kFull}},
           .groups = {{}}},
          {.name = "red",
           .key = PKey(0x10),
           .members = {{{.descriptions = {"h1"}}, Membership::kFull},
                       {{.descriptions = {"h2"}}, Membership::kLimited}},
           .groups = {{}}}};
}

}  // namespace

sim::Topology small_fabric() { return sim::leaf_spine(2, 2, 2); }

config::Config config_with(std::uint8_t features) {
  config::Config config;
  config.keys = {.sm_key = kSecretSmKey, .sa_key = kSecretSaKey};
  if ((features & kWithTenants) != 0) config.partitions.list = tenants();
  if ((features & kWithMKey) != 0) {
    config.keys.m_key = kSecretMKey;
    config.keys.m_key_protection = 2;
  }
  if ((features & kWithLmc) != 0) config.subnet.lmc = 1;
  if ((features & kWithQos) != 0) {
    config.qos.enabled = true;
    config.qos.rules = {{.service_ids = {{1, 9}}, .level = {Sl(2), wire::Mtu::k1024}}};
  }
  return config;
}

bool shows_a_key(std::span<const std::uint8_t> bytes) {
  return std::ranges::any_of(std::array{kSecretSmKey, kSecretSaKey, kSecretMKey}, [&](Key key) {
    std::array<std::uint8_t, sizeof key> wanted{};
    wire::store_bits(wanted.data(), {0, sizeof key * 8}, key.value);
    return !std::ranges::search(bytes, wanted).empty();
  });
}

bool run_until(support::World& world, const std::function<bool()>& done, Duration limit) {
  constexpr std::size_t kMostEvents = 300'000;
  std::size_t events = 0;
  const auto counted = [&] {
    if (++events == kMostEvents) require(false, "the daemon comes to rest");
    return done();
  };
  return world.run_until(counted, limit);
}

void run_for(support::World& world, Duration span) {
  run_until(world, [] { return false; }, span);
}

class Tapped::Port final : public vendor::Port {
 public:
  Port(Tapped& owner, std::unique_ptr<vendor::Port> real) : owner_(owner), real_(std::move(real)) {}

  const vendor::PortIdentity& identity() const override { return real_->identity(); }
  void claim_is_sm() override { real_->claim_is_sm(); }

  vendor::SendResult send(const vendor::Address& to, std::span<const std::uint8_t> bytes,
                          vendor::Patience patience) override {
    const wire::Mad mad = wire::Mad::from(bytes);
    if (const std::uint64_t transaction = mad[wire::Mad::kTransaction]; transaction >> 32 == kInjected) {
      owner_.replies.emplace(transaction, Bytes(bytes.begin(), bytes.end()));
      return vendor::SendResult::kSent;
    }
    const vendor::SendResult result = real_->send(to, bytes, patience);
    // A reply is rightly refused while that to an earlier try of its request is still on its way.
    if (result == vendor::SendResult::kRefused && !wire::is_response(mad[wire::Mad::kMethod]))
      ++owner_.refused_requests_;
    return result;
  }

  vendor::ReceiveResult receive(vendor::Message& into) override {
    if (!owner_.injected_.empty()) {
      into = std::move(owner_.injected_.front());
      owner_.injected_.pop_front();
      return vendor::ReceiveResult::kReceived;
    }
    while (true) {
      const vendor::ReceiveResult result = real_->receive(into);
      if (result != vendor::ReceiveResult::kReceived || !owner_.tamper || owner_.tamper(into)) return result;
    }
  }

  void when_readable(std::function<void()> handler) override {
    owner_.reader_ = std::move(handler);
    real_->when_readable([this] {
      if (owner_.reader_) std::exchange(owner_.reader_, nullptr)();
    });
  }

 private:
  Tapped& owner_;
  std::unique_ptr<vendor::Port> real_;
};

Tapped::Tapped(support::World& world, sim::PortRef place, const config::Config& config,
               std::shared_ptr<daemon::Storage> storage)
    : world_(world),
      manager_(world, place, config, support::Mode::kManage, std::move(storage),
               [this](std::unique_ptr<vendor::Port> real) {
                 return std::make_unique<Port>(*this, std::move(real));
               }) {}

Tapped::~Tapped() {
  constexpr std::size_t kMostShown = 3000;
  if (std::uncaught_exceptions() == 0) return;
  const std::string log = manager_.log();
  std::cerr << "-- a daemon's log ends:\n" << log.substr(log.size() - std::min(log.size(), kMostShown));
}

std::uint64_t Tapped::inject(vendor::Message request) {
  const std::uint64_t transaction = kInjected << 32 | ++injections_;
  request.mad.set(wire::Mad::kTransaction, transaction);
  if (!request.long_form.empty()) std::ranges::copy(request.mad.bytes, request.long_form.begin());
  injected_.push_back(std::move(request));
  if (reader_) std::exchange(reader_, nullptr)();
  return transaction;
}

void Tapped::require_master(Duration limit) {
  const bool is_in_time = run_until(world_, [this] { return is_master(); }, limit);
  require(is_in_time, "the daemon becomes master and ends a sweep");
}

void Tapped::require_recovery() {
  const TimePoint deadline = world_.now() + 60s;
  const support::Judge judge(world_.fabric());
  while (!is_master() || !judge.whole()) {
    if (world_.now() > deadline) require(false, "the fabric is whole in the end", judge.whole().failure);
    run_for(world_, 250ms);
  }
}

void Tapped::require_clean_stop() {
  tamper = nullptr;
  // One is always out, for the next MAD.
  const bool is_idle = run_until(world_, [this] { return daemon().pool().in_use() <= 1; }, 60s);
  require(is_idle, "every MAD buffer comes back");
  const std::optional<int> exit_code = manager_.stop();
  const std::string log = manager_.log();
  require(refused_requests_ == 0, "the kernel would accept each request that the daemon sends");
  require(exit_code == 0, "the daemon stops with 0");
  const auto is_plain = [](unsigned char letter) {
    return letter >= ' ' || letter == '\n' || letter == '\t';
  };
  require(std::ranges::all_of(log, is_plain), "the log holds no control characters");
}

void register_hosts(support::World& world) {
  std::uint64_t number = 0;
  for (const std::string_view name : {"h1", "h2"}) {
    const sim::PortRef host = world.fabric().endport(name);
    support::Client client(world, host);
    ++number;
    const bool is_done = support::join(world, host, support::test_mgid(0)) &&
                         support::register_service(world, host, number, 100) && support::subscribe(client) &&
                         support::set_alias(world, host, Guid(0xA11A5 + number));
    require(is_done, "hosts can register with a sound master");
  }
}

bool is_sampled(std::string_view input) {
  boost::crc_32_type crc;
  crc.process_bytes(input.data(), input.size());
  return crc.checksum() % 8 == 0;
}

void require_daemon_to_run(sim::Topology topology, const config::Config& config) {
  support::World world(std::move(topology));
  Tapped sm(world, world.fabric().topology().origin(), config);
  if (run_until(world, [&] { return sm.is_master(); }, 2s)) {
    SaAudit audit(sm);
    audit.read_table(wire::PathRecord::kAttribute);
    audit.read_table(wire::McMemberRecord::kAttribute);
    audit.require_sound_replies();
  }
  sm.require_clean_stop();
}

}  // namespace ibsmd::fuzz
