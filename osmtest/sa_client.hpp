#pragma once

#include "osmtest/session.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::osmtest {

template <class Record>
wire::Mad sa_request(wire::Method method, const Record& record, wire::ComponentMask mask) {
  wire::Mad request = wire::Mad::request(wire::MadClass::kSubnetAdministration, method, Record::kAttribute);
  return request.set(wire::Sa::kComponentMask, mask)
      .set(wire::Sa::kData, wire::Bytes<200>::from(record.bytes));
}

// Asks the subnet administrator, and remembers how to take back each change. `what` names a request in
// messages. Silence, a malformed reply or an unexpected status throws Failure.
class SaClient {
 public:
  SaClient(Session& session, const vendor::Address& address) : session_(session), address_(address) {}

  // Nothing if it went unanswered.
  std::optional<vendor::Message> try_to_ask(const wire::Mad& request, std::string_view what);
  vendor::Message ask(const wire::Mad& request, std::string_view what);
  // Sends a request that must succeed.
  vendor::Message demand(const wire::Mad& request, std::string_view what);
  void expect_status(const wire::Mad& request, wire::Status status, std::string_view what);

  template <class Record>
  Record get(const Record& like, wire::ComponentMask mask, std::string_view what) {
    return record_in<Record>(demand(sa_request(wire::Method::kGet, like, mask), what));
  }

  template <class Record>
  std::vector<Record> table(const Record& like, wire::ComponentMask mask, std::string_view what) {
    const vendor::Message reply = demand(sa_request(wire::Method::kGetTable, like, mask), what);
    std::vector<Record> records;
    for (const auto bytes : split_table(reply, Record::kSize, what)) records.push_back(Record::from(bytes));
    return records;
  }

  template <class Record>
  static Record record_in(const vendor::Message& reply) {
    return Record::from(reply.mad[wire::Sa::kData].bytes);
  }

  // Call it before asking for the change: a request whose reply is lost may still take effect.
  // The debt is settled when the same request succeeds, or else by clean_up().
  void owe(const wire::Mad& undo, std::string what);
  // Returns the names of the changes that may remain.
  std::vector<std::string> clean_up();

 private:
  struct Debt {
    wire::Mad undo;
    std::string what;
  };

  static std::vector<std::span<const std::uint8_t>> split_table(const vendor::Message& reply,
                                                                std::size_t record_size,
                                                                std::string_view what);
  bool settle(const Debt& debt);

  Session& session_;
  vendor::Address address_;
  std::vector<Debt> debts_;
};

}  // namespace ibsmd::osmtest
