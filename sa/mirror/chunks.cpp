#include "sa/mirror/chunks.hpp"

namespace ibsmd::sa {
namespace {

constexpr std::uint64_t kNoExpiry = ~std::uint64_t{0};
constexpr std::uint64_t kLatestExpiry = std::uint64_t{1} << 42;  // a later one would overflow the clock

}  // namespace

ByteString encode_lids(const sm::LidBook& book) {
  ByteWriter writer;
  for (const auto& [guid, lid] : book) writer.put(guid, lid);
  return writer.take();
}

sm::LidBook decode_lids(ByteView bytes) {
  sm::LidBook book;
  for (ByteReader reader(bytes); !reader.at_end();) {
    const auto guid = reader.get<Guid>();
    book.emplace_hint(book.end(), guid, reader.get<Lid>());
  }
  return book;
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

ByteString encode_services(const Services& services, const Archive& archive) {
  ByteWriter writer;
  for (const auto& [identity, service] : services.all()) {
    const std::uint64_t expiry =
        service.expiry ? std::max<std::int64_t>(archive.time_of(*service.expiry).count(), 0) : kNoExpiry;
    writer.put(service.record, service.owner, expiry);
  }
  return writer.take();
}

std::vector<Service> decode_services(ByteView bytes, const Archive& archive) {
  std::vector<Service> services;
  for (ByteReader reader(bytes); !reader.at_end();) {
    Service service{reader.get<wire::ServiceRecord>(), reader.get<Guid>()};
    if (const auto expiry = reader.get<std::uint64_t>(); expiry != kNoExpiry) {
      service.expiry = archive.point_of(Archive::Time(std::min(expiry, kLatestExpiry)));
    }
    services.push_back(service);
  }
  return services;
}

ByteString encode_subscriptions(const Subscriptions& subscriptions) {
  ByteWriter writer;
  for (const auto& [port, held] : subscriptions.all()) {
    for (const Subscription& each : held) {
      writer.put(port, each.info, each.trusted, each.sl, each.pkey, each.global_route.has_value());
      if (const auto& route = each.global_route) {
        writer.put(route->gid.prefix, route->gid.guid, route->flow_label, route->hop_limit,
                   route->traffic_class);
      }
    }
  }
  return writer.take();
}

std::map<Guid, std::vector<Subscription>> decode_subscriptions(ByteView bytes) {
  std::map<Guid, std::vector<Subscription>> subscriptions;
  for (ByteReader reader(bytes); !reader.at_end();) {
    const auto port = reader.get<Guid>();
    Subscription each{reader.get<wire::InformInfo>(), reader.get<bool>(), reader.get<Sl>(),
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

ByteString encode_aliases(const Aliases& aliases) {
  ByteWriter writer;
  for (const auto& [slot, alias] : aliases.all())
    writer.put(slot.port, static_cast<std::uint16_t>(slot.index), alias);
  return writer.take();
}

std::map<AliasSlot, Guid> decode_aliases(ByteView bytes) {
  std::map<AliasSlot, Guid> aliases;
  for (ByteReader reader(bytes); !reader.at_end();) {
    const AliasSlot slot{reader.get<Guid>(), reader.get<std::uint16_t>()};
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

}  // namespace ibsmd::sa
