#pragma once

#include <numeric>

#include "sa/context.hpp"
#include "vendor/waits.hpp"

namespace ibsmd::sa {

class AliasKeeper;
class GroupKeeper;
class Reporter;

// Through these, a request changes what outlives it.
struct Keepers {
  GroupKeeper& groups;
  AliasKeeper& aliases;
  Reporter& reporter;
};

// One request as a record's handler sees it: what was asked and by whom, and the reply so far.
//
// A handler that loops awaits step() or offer() each time round. There it is paused when its slice is
// used up, and destroyed once the reply is settled, so it needs no checks of its own for either.
class Query {
 public:
  struct Step {
    Query& query;

    bool await_ready() const { return ++query.steps_ < query.slice_end_ && !query.settled(); }
    void await_suspend(std::coroutine_handle<> handler) const;
    void await_resume() const {}
  };

  // `sender` is a port of the context's view. `paused` is raised whenever the handler pauses.
  Query(Context& context, const Keepers& keepers, const vendor::Message& request, sm::PortIndex sender,
        vendor::Signal& paused);

  Context& context() const { return context_; }
  const Keepers& keepers() const { return keepers_; }
  // The same from start to end, whatever is published meanwhile.
  const sm::View& view() const { return *view_; }
  const sm::Subnet& subnet() const { return view_->subnet(); }

  // What was asked.

  const vendor::Message& request() const { return request_; }
  wire::ComponentMask mask() const { return request_.mad[wire::Sa::kComponentMask]; }
  bool wants_one() const { return !wants_table_; }

  template <class Record>
  Record asked() const {
    return Record::from(std::span(request_.mad.bytes).subspan(wire::Sa::kHeaderSize));
  }
  template <class... Fields>
  bool has(Fields... fields) const {
    return (mask() & wire::mask_of(fields...)) == wire::mask_of(fields...);
  }
  // The field's value, if the mask says that it counts.
  template <class Record, class T, std::size_t Offset, std::size_t Width>
  std::optional<T> given(wire::FieldOf<Record, T, Offset, Width> field) const {
    constexpr wire::Mad::Bits<T, wire::Sa::kHeaderSize, Offset, Width> kInMad;
    return has(field) ? std::optional(request_.mad[kInMad]) : std::nullopt;
  }
  // The numbers below `end` that the field allows: all of them, one or none.
  template <class Record, class T, std::size_t Offset, std::size_t Width>
  std::vector<T> numbers(wire::FieldOf<Record, T, Offset, Width> field, std::size_t end) const {
    if (const auto number = given(field)) return *number < end ? std::vector<T>{*number} : std::vector<T>();
    std::vector<T> all(end);
    std::iota(all.begin(), all.end(), T());
    return all;
  }

  // By whom.

  const sm::Port& sender() const { return subnet()[sender_]; }
  std::string sender_name() const { return subnet().name(sender_); }
  // Requests with a wrong key never get this far.
  bool trusted() const { return request_.mad[wire::Sa::kSmKey] != Key(); }
  // A key that every host knows unlocks no other key.
  bool may_see_secrets() const { return !config::is_well_known(request_.mad[wire::Sa::kSmKey]); }
  // Whether the sender shares a partition with the port or, on a switch, with its port 0.
  bool can_see(sm::PortIndex port) const;

  // Finding candidates.

  // By its base GUID or an alias.
  std::optional<sm::PortIndex> find_endport(Guid guid) const;
  // A LID that the sender shares is taken to mean the sender.
  std::optional<sm::PortIndex> find_endport(Lid lid) const;
  // The physical ones that the sender can see: all, or the one that holds the LID given in `lid_field`.
  template <class Field>
  vendor::Task<std::vector<sm::PortIndex>> endports(Field lid_field) {
    ignore(lid_field);
    return visible_endports(given(lid_field));
  }
  // The ports that have an endport's address: on a switch, all of them. Narrowed by `number_field`.
  template <class Field>
  std::vector<sm::PortIndex> ports_at(sm::PortIndex endport, Field number_field) const {
    return ports_numbered(endport, given(number_field));
  }
  // The same, for records in which a port number means something on a switch alone.
  template <class Field>
  std::vector<sm::PortIndex> ports_with_tables_at(sm::PortIndex endport, Field number_field) {
    ignore(number_field);
    return subnet().node_of(endport).is_switch() ? ports_at(endport, number_field) : std::vector{endport};
  }
  // Asks the device for what the view does not hold. Nothing if it refuses or is silent.
  template <class Attribute>
  vendor::Task<std::optional<Attribute>> read(sm::PortIndex port, std::uint32_t modifier) {
    const auto data = co_await read_attribute(port, Attribute::kAttribute, modifier);
    co_return data ? std::optional(Attribute::from(data->bytes)) : std::nullopt;
  }

  // Building the reply.

  // Leaves fields out of matches(), because the handler judges them itself.
  template <class... Fields>
  void ignore(Fields... fields) {
    compared_ &= ~wire::mask_of(fields...);
  }
  template <class Record>
  bool matches(const Record& record) const {
    return matches(record.bytes, Record::kComponents);
  }
  template <class Record>
  void add(const Record& record) {
    add(record.bytes, wire::kStride<Record>);
  }
  template <class Record>
  Step offer(const Record& record) {
    if (matches(record)) add(record);
    return step();
  }
  Step step() { return {*this}; }

  // For the scheduler.

  std::size_t steps() const { return steps_; }
  bool paused() const { return static_cast<bool>(paused_at_); }
  void resume();
  // No further record could change the reply.
  bool settled() const { return too_large_ || (wants_one() && count_ > 1); }
  // `status` is the handler's; too few or too many records turn a success into an error.
  wire::Status verdict(wire::Status status) const;
  std::span<const std::uint8_t> reply(wire::Status verdict);

 private:
  static constexpr std::size_t kFirstSlice = 64;
  static constexpr std::size_t kSlice = 512;

  Step pause();
  vendor::Task<std::vector<sm::PortIndex>> visible_endports(std::optional<Lid> lid);
  std::vector<sm::PortIndex> ports_numbered(sm::PortIndex endport, std::optional<PortNumber> number) const;
  vendor::Task<std::optional<wire::SmpData>> read_attribute(sm::PortIndex port, wire::AttributeId attribute,
                                                            std::uint32_t modifier);
  bool matches(std::span<const std::uint8_t> record, std::span<const wire::BitRange> components) const;
  void add(std::span<const std::uint8_t> record, std::size_t stride);

  Context& context_;
  const Keepers& keepers_;
  std::shared_ptr<const sm::View> view_;
  const vendor::Message& request_;
  sm::PortIndex sender_;
  wire::ComponentMask compared_;
  bool wants_table_;

  wire::Mad reply_;
  std::vector<std::uint8_t> table_;  // room for the header, then the records
  std::size_t count_ = 0;
  bool too_large_ = false;

  vendor::Signal& paused_signal_;
  std::coroutine_handle<> paused_at_;
  std::size_t steps_ = 0;
  std::size_t slice_end_ = kFirstSlice;
  bool is_long_ = false;
  std::optional<sm::NodeIndex> silent_node_;
};

// The request as its own answer, without its key or any RMPP fields.
wire::Mad bare_reply(const wire::Mad& request, wire::Status status);

}  // namespace ibsmd::sa
