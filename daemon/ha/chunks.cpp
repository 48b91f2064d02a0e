#include "daemon/ha/chunks.hpp"

namespace ibsmd::daemon {
namespace {

constexpr std::uint64_t kNoExpiry = ~std::uint64_t{0};
constexpr std::uint64_t kLatestExpiry = std::uint64_t{1} << 42;  // a later one would overflow the clock

}  // namespace

ByteString encode_lids(const sm::GuidToLid& guid_to_lid) {
  ByteWriter writer;
  for (const auto& [guid, lid] : guid_to_lid) writer.put(guid, lid);
  return writer.take();
}

sm::GuidToLid decode_lids(ByteView bytes) {
  sm::GuidToLid guid_to_lid;
  for (ByteReader reader(bytes); !reader.at_end();) {
    const auto guid = reader.get<Guid>();
    guid_to_lid.emplace_hint(guid_to_lid.end(), guid, reader.get<Lid>());
  }
  return guid_to_lid;
}

ByteString encode_group(const sm::multicast::Group& group) {
  ByteWriter writer;
  writer.put(group.parameters, group.permanent);
  for (const auto& [guid, member] : group.members)
    writer.put(guid, member.port, member.state, member.proxied);
  return writer.take();
}

sm::multicast::Group decode_group(ByteView bytes) {
  ByteReader reader(bytes);
  sm::multicast::Group group{reader.get<wire::McMemberRecord>(), reader.get<bool>()};
  if (!is_multicast(group.mlid()) || !group.mgid().is_multicast()) throw Undecodable("a group is impossible");
  while (!reader.at_end()) {
    const auto guid = reader.get<Guid>();
    group.members[guid] = {reader.get<Guid>(), reader.get<wire::JoinState>(), reader.get<bool>()};
  }
  return group;
}

ByteString encode_services(const sa::Services& services, const Archive& archive) {
  ByteWriter writer;
  for (const auto& [identity, service] : services.all()) {
    const std::uint64_t expiry =
        service.expiry ? std::max<std::int64_t>(archive.time_of(*service.expiry).count(), 0) : kNoExpiry;
    writer.put(service.record, service.owner, expiry);
  }
  return writer.take();
}

std::vector<sa::Service> decode_services(ByteView bytes, const Archive& archive) {
  std::vector<sa::Service> services;
  for (ByteReader reader(bytes); !reader.at_end();) {
    sa::Service service{reader.get<wire::ServiceRecord>(), reader.get<Guid>()};
    if (const auto expiry = reader.get<std::uint64_t>(); expiry != kNoExpiry) {
      service.expiry = archive.point_of(Archive::Time(std::min(expiry, kLatestExpiry)));
    }
    services.push_back(service);
  }
  return services;
}

ByteString encode_subscriptions(const sa::Subscriptions& subscriptions) {
  ByteWriter writer;
  for (const auto& [port, held] : subscriptions.all()) {
    for (const sa::Subscription& each : held) {
      writer.put(port, each.info, each.trusted, each.sl, each.pkey, each.global_route.has_value());
      if (const auto& route = each.global_route) {
        writer.put(route->gid.prefix, route->gid.guid, route->flow_label, route->hop_limit,
                   route->traffic_class);
      }
    }
  }
  return writer.take();
}

std::map<Guid, std::vector<sa::Subscription>> decode_subscriptions(ByteView bytes) {
  std::map<Guid, std::vector<sa::Subscription>> subscriptions;
  for (ByteReader reader(bytes); !reader.at_end();) {
    const auto port = reader.get<Guid>();
    sa::Subscription each{reader.get<wire::InformInfo>(), reader.get<bool>(), reader.get<Sl>(),
                          reader.get<PKey>()};
    if (reader.get<bool>()) {
      each.global_route = {.gid = {reader.get<std::uint64_t>(), reader.get<Guid>()},
                           .flow_label = reader.get<std::uint32_t>(),
                           .hop_limit = reader.get<std::uint8_t>(),
                           .traffic_class = reader.get<std::uint8_t>()};
    }
    subscriptions[port].push_back(each);
  }
  return subscriptions;
}

ByteString encode_aliases(const sa::Aliases& aliases) {
  ByteWriter writer;
  for (const auto& [slot, alias] : aliases.all())
    writer.put(slot.port, static_cast<std::uint16_t>(slot.index), alias);
  return writer.take();
}

std::map<sa::AliasSlot, Guid> decode_aliases(ByteView bytes) {
  std::map<sa::AliasSlot, Guid> aliases;
  for (ByteReader reader(bytes); !reader.at_end();) {
    const sa::AliasSlot slot{reader.get<Guid>(), reader.get<std::uint16_t>()};
    if (slot.index == 0) throw Undecodable("an alias stands in a base GUID's place");
    aliases[slot] = reader.get<Guid>();
  }
  return aliases;
}

ByteString encode_places(const std::set<sm::Place>& places) {
  ByteWriter writer;
  for (const sm::Place place : places) writer.put(place.node, place.port);
  return writer.take();
}

std::set<sm::Place> decode_places(ByteView bytes) {
  std::set<sm::Place> places;
  for (ByteReader reader(bytes); !reader.at_end();)
    places.insert(sm::Place{reader.get<Guid>(), reader.get<PortNumber>()});
  return places;
}

ByteString encode_route_marks(const sm::RouteMarks& marks) {
  ByteWriter writer;
  for (const std::uint32_t mark : marks) writer.put(mark);
  return writer.take();
}

sm::RouteMarks decode_route_marks(ByteView bytes) {
  sm::RouteMarks marks;
  for (ByteReader reader(bytes); !reader.at_end();) marks.insert(reader.get<std::uint32_t>());
  return marks;
}

ByteString encode_found_pkeys(const sm::FoundPKeys& found) {
  if (!found.is_partitioned) return {};
  ByteWriter writer;
  writer.put(true);
  for (const auto& [guid, table] : found.tables) {
    writer.put(guid, static_cast<std::uint16_t>(table.size()));
    for (const PKey key : table) writer.put(key);
  }
  return writer.take();
}

sm::FoundPKeys decode_found_pkeys(ByteView bytes) {
  ByteReader reader(bytes);
  sm::FoundPKeys found{!reader.at_end() && reader.get<bool>()};
  while (!reader.at_end()) {
    sm::PKeyTable& table = found.tables[reader.get<Guid>()];
    for (auto count = reader.get<std::uint16_t>(); count > 0; --count) table.push_back(reader.get<PKey>());
  }
  return found;
}

ByteString encode_hold_downs(const std::vector<sm::HoldDown>& hold_downs, WallTime zero) {
  ByteWriter writer;
  for (const sm::HoldDown& held : hold_downs) {
    const auto [first, second] =
        std::minmax(held.one, held.other, [](const auto& a, const auto& b) { return a.place < b.place; });
    writer.put_counted(
        ByteWriter().put(first.place.node, first.place.port, second.place.node, second.place.port).take());
    ByteWriter value;
    value.put(held.kind, held.convictions, encode_wall_time(zero + held.pardon_at.time_since_epoch()));
    writer.put_counted(
        value.put_counted(first.name).put_counted(second.name).put_counted(held.symptom).take());
  }
  return writer.take();
}

std::vector<sm::HoldDown> decode_hold_downs(ByteView bytes, WallTime zero) {
  // They end up in messages.
  const auto take_line = [](ByteReader& reader) {
    std::string text = reader.take_text();
    std::ranges::replace_if(text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    return text;
  };
  std::vector<sm::HoldDown> hold_downs;
  for (ByteReader reader(bytes); !reader.at_end();) {
    sm::HoldDown& held = hold_downs.emplace_back();
    ByteReader ends(reader.take_counted());
    for (sm::LinkProblem::End* const end : {&held.one, &held.other})
      end->place = {ends.get<Guid>(), ends.get<PortNumber>()};
    ByteReader value(reader.take_counted());
    held.kind = std::min(value.get<sm::LinkProblem::Kind>(), sm::LinkProblem::Kind::kErroring);
    held.convictions = value.get<std::uint8_t>();
    held.pardon_at =
        TimePoint(std::clamp(decode_wall_time(value), zero, zero + std::chrono::years(100)) - zero);
    for (std::string* const text : {&held.one.name, &held.other.name, &held.symptom})
      *text = take_line(value);
  }
  return hold_downs;
}

ByteString encode_texts(const config::SettingTexts& texts) {
  ByteWriter writer;
  for (const auto& [key, text] : texts) writer.put_counted(key).put_counted(text);
  return writer.take();
}

config::SettingTexts decode_texts(ByteView bytes) {
  config::SettingTexts texts;
  for (ByteReader reader(bytes); !reader.at_end();) {
    std::string& text = texts[reader.take_text()];
    text = reader.take_text();
  }
  return texts;
}

ByteString encode_wall_time(WallTime time) {
  const auto since_1970 = std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch());
  return ByteWriter().put(static_cast<std::uint64_t>(since_1970.count())).take();
}

WallTime decode_wall_time(ByteReader& reader) {
  constexpr std::uint64_t kLatestWallTime = std::uint64_t{1} << 43;
  return WallTime(std::chrono::milliseconds(std::min(reader.get<std::uint64_t>(), kLatestWallTime)));
}

ByteString encode_keys(const std::vector<Key>& keys) {
  ByteWriter writer;
  for (const Key key : keys) writer.put(key);
  return writer.take();
}

std::vector<Key> decode_keys(ByteView bytes) {
  std::vector<Key> keys;
  for (ByteReader reader(bytes); !reader.at_end();) keys.push_back(reader.get<Key>());
  return keys;
}

ByteString encode_port_keys(const std::map<sm::KeyHolder, Key>& keys) {
  ByteWriter writer;
  for (const auto& [holder, key] : keys) writer.put(holder.endport, holder.beyond, key);
  return writer.take();
}

std::map<sm::KeyHolder, Key> decode_port_keys(ByteView bytes) {
  std::map<sm::KeyHolder, Key> keys;
  for (ByteReader reader(bytes); !reader.at_end();) {
    const sm::KeyHolder holder{reader.get<Guid>(), reader.get<PortNumber>()};
    keys.emplace_hint(keys.end(), holder, reader.get<Key>());
  }
  return keys;
}

}  // namespace ibsmd::daemon
