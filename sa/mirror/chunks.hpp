#pragma once

// The contents of an archive's chunks. Decoders throw Undecodable.

#include "sa/mirror/archive.hpp"
#include "sa/state/aliases.hpp"
#include "sa/state/services.hpp"
#include "sa/state/subscriptions.hpp"
#include "sm/memory.hpp"

namespace ibsmd::sa {

ByteString encode_lids(const sm::LidBook& book);
sm::LidBook decode_lids(ByteView bytes);

ByteString encode_group(const sm::multicast::Group& group);
sm::multicast::Group decode_group(ByteView bytes);

ByteString encode_services(const Services& services, const Archive& archive);
std::vector<Service> decode_services(ByteView bytes, const Archive& archive);

ByteString encode_subscriptions(const Subscriptions& subscriptions);
std::map<Guid, std::vector<Subscription>> decode_subscriptions(ByteView bytes);

ByteString encode_aliases(const Aliases& aliases);
std::map<AliasSlot, Guid> decode_aliases(ByteView bytes);

ByteString encode_places(const std::set<sm::Place>& places);
std::set<sm::Place> decode_places(ByteView bytes);

ByteString encode_keys(const std::vector<Key>& keys);
std::vector<Key> decode_keys(ByteView bytes);

}  // namespace ibsmd::sa
