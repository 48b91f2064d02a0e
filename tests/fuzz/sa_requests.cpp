// A byte of features, then steps of 12: a sound request, its sender, how it comes, what follows it, and two
// damages.

#include "tests/fuzz/sa_requests.hpp"

#include "tests/fuzz/script.hpp"
#include "tests/simulation/requests.hpp"

namespace ibsmd::fuzz {
namespace {

using wire::Mad;
using wire::Method;
using wire::Sa;

struct Endport {
  Lid lid;
  Gid gid;
};

Endport endport_at(const sim::Fabric& fabric, std::size_t choice) {
  const auto node = static_cast<sim::NodeId>(choice % fabric.nodes().size());
  const sim::NodePort& port = fabric.port(fabric.topology().endport(node));
  return {port.lid(), {kLinkLocalPrefix, port.guid}};
}

struct SoundRequest {
  Mad mad;
  std::size_t record_size = 0;
};
using SoundRequests = std::vector<SoundRequest>;

template <class Record>
void add_requests(SoundRequests& all, std::initializer_list<Method> methods, const Record& record,
                  wire::ComponentMask mask) {
  for (const Method method : methods) {
    Mad mad = Mad::request(wire::MadClass::kSubnetAdministration, method, Record::kAttribute);
    mad.set(Sa::kComponentMask, mask).set(Sa::kData, wire::Bytes<200>::from(record.bytes));
    all.push_back({mad, Record::kSize});
  }
}

template <class... Records>
void add_queries_by_lid(SoundRequests& all, Lid lid) {
  (add_requests(all, {Method::kGet, Method::kGetTable}, Records().set(Records::kLid, lid), 1), ...);
}

void add_path_queries(SoundRequests& all, const Endport& from, const Endport& to) {
  using Path = wire::PathRecord;
  Path path;
  path.set(Path::kSourceGid, from.gid).set(Path::kDestinationGid, to.gid).set(Path::kServiceId, 3);
  path.set(Path::kSourceLid, from.lid).set(Path::kDestinationLid, to.lid).set(Path::kPathCount, 3);
  path.set(Path::kPKey, kDefaultPKey).set(Path::kMtu, wire::Mtu::k1024).set(Path::kRate, RateCode{3});
  for (const wire::ComponentMask mask :
       {wire::mask_of(Path::kSourceGid, Path::kDestinationGid), wire::mask_of(Path::kSourceLid),
        wire::mask_of(Path::kDestinationLid, Path::kPathCount), (wire::ComponentMask{1} << 20) - 1})
    add_requests(all, {Method::kGet, Method::kGetTable}, path, mask);

  using Multi = wire::MultiPathRecord;
  add_requests(all, {Method::kGetMulti}, Multi().set(Multi::kSourceCount, 1).set(Multi::kDestinationCount, 1),
               wire::mask_of(Multi::kSourceCount, Multi::kDestinationCount));
  constexpr std::size_t kGids = Sa::kHeaderSize + Multi::kSize;
  all.back().mad.set(Mad::Field<Gid, kGids>(), from.gid).set(Mad::Field<Gid, kGids + sizeof(Gid)>(), to.gid);
}

void add_registrations(SoundRequests& all, const Endport& from) {
  const auto every_method = {Method::kSet, Method::kDelete, Method::kGet, Method::kGetTable};
  using Member = wire::McMemberRecord;
  constexpr Gid kBroadcast{0xFF12'401B'FFFF'0000, Guid(0xFFFF'FFFF)};
  constexpr wire::ComponentMask kEnoughToCreate = 0x130C7;
  Member member;
  member.set(Member::kPortGid, from.gid).set(Member::kJoinState, 1).set(Member::kPKey, kDefaultPKey);
  member.set(Member::kMtu, wire::Mtu::k1024).set(Member::kRate, RateCode{3});
  add_requests(all, {Method::kSet}, member, kEnoughToCreate);
  add_requests(all, every_method, member.set(Member::kMgid, support::test_mgid(0)), kEnoughToCreate);
  add_requests(all, every_method, member.set(Member::kMgid, kBroadcast),
               wire::mask_of(Member::kMgid, Member::kPortGid, Member::kJoinState));

  using Service = wire::ServiceRecord;
  add_requests(all, every_method,
               Service().set(Service::kId, 1).set(Service::kGid, from.gid).set(Service::kLeaseSeconds, 1),
               wire::mask_of(Service::kId, Service::kGid, Service::kLeaseSeconds));

  using Aliases = wire::GuidInfoRecord;
  add_requests(all, every_method, Aliases().set(Aliases::kLid, from.lid),
               wire::mask_of(Aliases::kLid, Aliases::kBlock) | Aliases::slot_mask(1));

  using Info = wire::InformInfo;
  Info info;
  info.set(Info::kFirstLid, kPermissiveLid).set(Info::kIsGeneric, 1).set(Info::kQp, wire::kGeneralQp);
  info.set(Info::kType, 0xFFFF).set(Info::kTrap, 0xFFFF).set(Info::kProducer, 0xFF'FFFF);
  for (const bool subscribe : {true, false})
    add_requests(all, {Method::kSet}, info.set(Info::kSubscribe, subscribe), 0);
}

SoundRequests sound_requests(const Endport& from, const Endport& to) {
  SoundRequests all;
  add_registrations(all, from);
  add_path_queries(all, from, to);
  add_queries_by_lid<wire::NodeRecord, wire::PortInfoRecord, wire::SlToVlRecord, wire::SwitchInfoRecord,
                     wire::LinearTableRecord, wire::MulticastTableRecord, wire::SmInfoRecord,
                     wire::PKeyTableRecord, wire::VlArbitrationRecord>(all, to.lid);
  add_requests(all, {Method::kGetTable}, wire::LinkRecord().set(wire::LinkRecord::kFromLid, to.lid), 1);
  add_requests(all, {Method::kGetTable}, wire::InformInfoRecord(), 0);
  add_requests(all, {Method::kGet}, wire::ClassPortInfo(), 0);
  return all;
}

// Of the records that a table of this attribute holds. Zero if the SA has none.
std::size_t stride_of(wire::AttributeId attribute) {
  if (attribute == wire::MultiPathRecord::kAttribute) return wire::kStride<wire::PathRecord>;
  static const SoundRequests all = sound_requests({}, {});
  const auto found =
      std::ranges::find(all, attribute, [](const SoundRequest& one) { return one.mad[Mad::kAttribute]; });
  return found == all.end() ? 0 : (found->record_size + 7) / 8 * 8;
}

void require_sound_reply(const Mad& request, const Tapped::Bytes& bytes, Key sa_key) {
  const Mad reply = Mad::from(bytes);
  require(reply[Mad::kMethod] == wire::response_to(request[Mad::kMethod]) &&
              reply[Mad::kAttribute] == request[Mad::kAttribute],
          "a reply names its request");
  require(request[Sa::kSmKey] == sa_key || !shows_a_key(bytes), "only the trusted see a key");
  const bool is_table =
      reply[Mad::kStatus] == wire::Status::kOk &&
      (request[Mad::kMethod] == Method::kGetTable || request[Mad::kMethod] == Method::kGetMulti);
  require(reply[Sa::kRmppActive] == is_table, "tables, and nothing else, go by RMPP");
  if (!is_table) return require(bytes.size() == Mad::kSize, "a single reply is one MAD");
  if (bytes.size() == Sa::kHeaderSize) return;
  const std::size_t stride = std::size_t{reply[Sa::kRecordWords]} * 8;
  require(stride != 0 && stride == stride_of(request[Mad::kAttribute]) &&
              (bytes.size() - Sa::kHeaderSize) % stride == 0,
          "a table is a whole number of its records");
}

// Bits that say how a request comes.
constexpr std::uint8_t kTrusted = 1;
constexpr std::uint8_t kWithoutMask = 2;
constexpr std::uint8_t kWithGlobalRoute = 4;
constexpr std::uint8_t kByAnotherPKey = 8;

enum class Sequel : std::uint8_t { kNothing, kPause, kLongPause, kCableChange, kReload, kCount };

vendor::Message next_sa_request(Script& script, Tapped& sm, Sequel& sequel) {
  const std::uint8_t which = script.byte();
  const std::uint8_t ends = script.byte();
  const std::uint8_t manner = script.byte();
  sequel = static_cast<Sequel>(script.byte() % static_cast<int>(Sequel::kCount));
  const Endport from = endport_at(sm.world().fabric(), ends % 16);
  const SoundRequests all = sound_requests(from, endport_at(sm.world().fabric(), ends / 16));
  const SoundRequest& sound = all[which % all.size()];

  vendor::Message request{{.lid = from.lid, .qp = wire::kGeneralQp, .sl = Sl(manner >> 4)}, sound.mad};
  if ((manner & kWithoutMask) != 0) request.mad.set(Sa::kComponentMask, 0);
  if ((manner & kWithGlobalRoute) != 0) request.address.global_route = {from.gid};
  if ((manner & kByAnotherPKey) != 0) request.address.pkey_index = 1 + (manner >> 4);
  // The mask is part of what is mostly damaged.
  constexpr std::size_t kMask = wire::BitRange(Sa::kComponentMask).offset / 8;
  for (int count = 0; count < 2; ++count)
    Damage(script).apply(request, kMask, Sa::kHeaderSize - kMask + sound.record_size);
  request.mad.set(Mad::kClass, wire::MadClass::kSubnetAdministration);
  if ((manner & kTrusted) != 0) request.mad.set(Sa::kSmKey, sm.daemon().config().keys.sa_key);
  return request;
}

}  // namespace

void SaAudit::send(const vendor::Message& request) {
  const Key key = request.mad[Sa::kSmKey];
  const auto view = sm_.daemon().manager().view();
  const bool deserves_reply =
      view && view->find_endport(request.address.lid) && request.length >= Sa::kHeaderSize &&
      !wire::is_response(request.mad[Mad::kMethod]) && stride_of(request.mad[Mad::kAttribute]) != 0 &&
      (key == Key() || key == sm_.daemon().config().keys.sa_key);
  sent_[sm_.inject(request)] = {request.mad, deserves_reply};
}

void SaAudit::read_table(wire::AttributeId attribute) {
  const sim::Fabric& fabric = sm_.world().fabric();
  Mad request = Mad::request(wire::MadClass::kSubnetAdministration, Method::kGetTable, attribute);
  request.set(Sa::kSmKey, sm_.daemon().config().keys.sa_key);
  const Lid lid = fabric.port(fabric.topology().origin()).lid();
  if (attribute == wire::PathRecord::kAttribute) {
    const auto path =
        wire::PathRecord().set(wire::PathRecord::kSourceLid, lid).set(wire::PathRecord::kPathCount, 2);
    request.set(Sa::kComponentMask,
                wire::mask_of(wire::PathRecord::kSourceLid, wire::PathRecord::kPathCount));
    request.set(Sa::kData, wire::Bytes<200>::from(path.bytes));
  }
  send({{.lid = lid, .qp = wire::kGeneralQp}, request});
}

void SaAudit::excuse_unanswered() {
  for (auto& [transaction, sent] : sent_) sent.deserves_reply = false;
}

void SaAudit::require_sound_replies() {
  for (const auto& entry : sent_) {
    const auto is_settled = [&] { return !entry.second.deserves_reply || sm_.replies.contains(entry.first); };
    require(run_until(sm_.world(), is_settled, 15s), "every SA request is answered");
    require(sm_.replies.count(entry.first) <= 1, "no SA request is answered twice");
    if (const auto reply = sm_.replies.find(entry.first); reply != sm_.replies.end())
      require_sound_reply(entry.second.request, reply->second, sm_.daemon().config().keys.sa_key);
  }
  sent_.clear();
}

void use_registrations(Tapped& sm) {
  sim::Fabric& fabric = sm.world().fabric();
  SaAudit audit(sm);
  for (const wire::AttributeId attribute :
       {wire::McMemberRecord::kAttribute, wire::ServiceRecord::kAttribute, wire::InformInfoRecord::kAttribute,
        wire::GuidInfoRecord::kAttribute, wire::PathRecord::kAttribute})
    audit.read_table(attribute);
  const Endport host = endport_at(fabric, fabric.id("h1"));
  SoundRequests registrations;
  add_registrations(registrations, host);
  for (const SoundRequest& each : registrations)
    audit.send({{.lid = host.lid, .qp = wire::kGeneralQp}, each.mad});
  audit.require_sound_replies();
  fabric.unlink(fabric.id("h2"));
  run_for(sm.world(), 100ms);
}

void fuzz_sa_requests(std::string_view input) {
  constexpr int kMostSteps = 64;
  Script script(input);
  std::uint8_t features = script.byte();
  support::World world(small_fabric());
  sim::Fabric& fabric = world.fabric();
  Tapped sm(world, fabric.endport("h0"), config_with(features), std::make_shared<support::MemoryStorage>());
  sm.require_master();
  SaAudit audit(sm);
  bool is_plugged = true;
  for (int step = 0; step < kMostSteps && script.has_more(); ++step) {
    Sequel sequel{};
    audit.send(next_sa_request(script, sm, sequel));
    if (sequel == Sequel::kCableChange) {
      audit.excuse_unanswered();
      is_plugged = !is_plugged;
      is_plugged ? fabric.relink(fabric.id("h2")) : fabric.unlink(fabric.id("h2"));
    }
    if (sequel == Sequel::kReload) sm.manager().reload(config_with(features ^= kWithTenants));
    if (sequel != Sequel::kNothing) run_for(world, sequel == Sequel::kPause ? 5ms : 600ms);
  }
  audit.require_sound_replies();
  run_for(world, 10ms);
  sm.require_recovery();
  sm.require_clean_stop();
}

Inputs sa_request_seeds() {
  constexpr std::size_t kStepsPerSeed = 6;
  constexpr int kFromH1ToH2 = 0x42;
  constexpr int kFromH2ToLeaf0 = 0x04;
  Inputs seeds;
  const std::size_t count = sound_requests({}, {}).size();
  for (const int manner : {0, kTrusted | kWithoutMask}) {
    for (std::size_t which = 0; which < count; ++which) {
      if (which % kStepsPerSeed == 0) seeds.push_back(script_of(manner == 0 ? 0 : kWithTenants | kWithMKey));
      for (const int ends : {kFromH1ToH2, kFromH2ToLeaf0})
        seeds.back() +=
            script_of(which, ends, manner, Sequel::kPause, 0, 0, 0, 0, 0, which, Damage::Kind::kNone, 1);
    }
  }
  // Each kind of registration, and then each change under it.
  for (const Sequel sequel : {Sequel::kLongPause, Sequel::kCableChange, Sequel::kReload}) {
    seeds.push_back(script_of(kWithLmc | kWithQos));
    for (const int which : {17, 13, 9, 5, 1, 0})
      seeds.back() +=
          script_of(which, kFromH2ToLeaf0, 0, which < 2 ? sequel : Sequel::kPause) + std::string(8, 0);
  }
  return seeds;
}

}  // namespace ibsmd::fuzz
