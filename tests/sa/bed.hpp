#pragma once

#include <map>
#include <sstream>

#include "sa/administrator.hpp"
#include "tests/support/client.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::sa_test {

// An SA request, built field by field; each field goes into the component mask.
template <class Record>
struct Request {
  template <class Field, class Value>
  Request& with(Field field, const Value& value) {
    using Type = decltype(record[field]);
    if constexpr (std::is_integral_v<Value> && requires { typename Type::Raw; }) {
      record.set(field, Type(static_cast<typename Type::Raw>(value)));
    } else {
      record.set(field, static_cast<Type>(value));
    }
    mask |= wire::mask_of(field);
    return *this;
  }
  Request& without(auto field) {
    mask &= ~wire::mask_of(field);
    return *this;
  }
  Request& trusted(Key sa_key = config::Keys().sa_key) {
    key = sa_key;
    return *this;
  }

  wire::Mad mad(wire::Method method) const {
    wire::Mad request =
        wire::Mad::request(wire::MadClass::kSubnetAdministration, method, Record::kAttribute, modifier);
    request.set(wire::Sa::kSmKey, key).set(wire::Sa::kComponentMask, mask);
    return request.set(wire::Sa::kData, wire::Bytes<200>::from(record.bytes));
  }

  Record record;
  wire::ComponentMask mask = 0;
  Key key;
  std::uint32_t modifier = 0;
};

template <class Record>
struct Reply {
  // Throws if there was no reply.
  explicit Reply(const std::optional<vendor::Message>& message)
      : status(message.value().mad[wire::Mad::kStatus]) {
    if (status != wire::Status::kOk) return;
    auto rest = message->bytes().subspan(wire::Sa::kHeaderSize);
    if (!message->mad[wire::Sa::kRmppActive]) rest = rest.first(wire::kStride<Record>);
    for (; !rest.empty(); rest = rest.subspan(message->mad[wire::Sa::kRecordWords] * 8)) {
      records.push_back(Record::from(rest));
    }
  }

  std::size_t size() const { return records.size(); }
  // A field of the first record.
  auto operator[](auto field) const { return records.at(0)[field]; }

  wire::Status status;
  std::vector<Record> records;
};

// The SA alone on a simulated fabric, at h0. No SM runs: a test edits `subnet` and publishes it, so the
// SA can be shown any state. The fabric itself stays as it was first configured, and carries every MAD.
class Bed {
 public:
  // h0 to h2 are on leaf0, and h3 to h5 on leaf1.
  explicit Bed(sim::Topology topology = sim::leaf_spine(2, 2, 3), std::uint8_t lmc = 0);
  ~Bed();

  void publish();
  // Each changes `subnet`, and publishes it.
  void set_pkeys(std::string_view node, const std::vector<std::uint16_t>& keys);
  void remove(std::string_view node);
  void swap_lids(std::string_view one, std::string_view other);

  sm::PortIndex index(std::string_view node) const;
  sm::Port& port(std::string_view node) { return subnet[index(node)]; }
  Lid lid(std::string_view node) const { return world.fabric().port(node).lid(); }
  Guid guid(std::string_view node) const { return world.fabric().port(node).guid; }
  Gid gid(std::string_view node) const { return {kLinkLocalPrefix, guid(node)}; }
  support::Client& client(const std::string& node);
  // Sends without waiting; the reply ends up among the client's other messages.
  void post(const std::string& from, wire::Mad request);

  template <class Record>
  Reply<Record> get(const Request<Record>& request, const std::string& from = "h1") {
    return Reply<Record>(client(from).ask_sa(request.mad(wire::Method::kGet)));
  }
  template <class Record>
  Reply<Record> table(const Request<Record>& request, const std::string& from = "h1") {
    return Reply<Record>(client(from).ask_sa(request.mad(wire::Method::kGetTable)));
  }
  template <class Record>
  Reply<Record> set(const Request<Record>& request, const std::string& from = "h1") {
    return Reply<Record>(client(from).ask_sa(request.mad(wire::Method::kSet)));
  }
  template <class Record>
  Reply<Record> erase(const Request<Record>& request, const std::string& from = "h1") {
    return Reply<Record>(client(from).ask_sa(request.mad(wire::Method::kDelete)));
  }

  support::World world;
  sm::Subnet subnet;
  std::shared_ptr<const routing::Routes> routes;
  config::Config config;
  sm::multicast::Groups groups;
  std::ostringstream log_text;
  Log log;
  vendor::MadPool pool{sa::Administrator::kMaxBuffers + 128};
  vendor::Reactor reactor;
  vendor::Dispatcher dispatcher;
  vendor::Vl15Queue smps;
  sa::Administrator administrator;

 private:
  void configure_fabric();

  std::map<std::string, support::Client> clients_;
  std::uint32_t last_posted_ = 0;
};

// The group ff12:1234::number.
Gid test_mgid(std::uint64_t number);
// A join, or a leave, with no more than it must have.
Request<wire::McMemberRecord> membership(Gid mgid, Gid port, wire::JoinState state = wire::kFullMember);
// The same, with all that creating a group takes.
Request<wire::McMemberRecord> creation(Gid mgid, Gid port, wire::JoinState state = wire::kFullMember);

}  // namespace ibsmd::sa_test
