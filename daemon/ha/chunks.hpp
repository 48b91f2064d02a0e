#pragma once

// The contents of an archive's chunks. Decoders throw Undecodable.

#include "config/subnet_settings.hpp"
#include "daemon/ha/archive.hpp"
#include "sa/state/aliases.hpp"
#include "sa/state/services.hpp"
#include "sa/state/subscriptions.hpp"
#include "sm/health/hold_down.hpp"
#include "sm/persistent_state.hpp"

namespace ibsmd::daemon {

ByteString encode_lids(const sm::GuidToLid& guid_to_lid);
sm::GuidToLid decode_lids(ByteView bytes);

ByteString encode_group(const sm::multicast::Group& group);
sm::multicast::Group decode_group(ByteView bytes);

ByteString encode_services(const sa::Services& services, const Archive& archive);
std::vector<sa::Service> decode_services(ByteView bytes, const Archive& archive);

ByteString encode_subscriptions(const sa::Subscriptions& subscriptions);
std::map<Guid, std::vector<sa::Subscription>> decode_subscriptions(ByteView bytes);

ByteString encode_aliases(const sa::Aliases& aliases);
std::map<sa::AliasSlot, Guid> decode_aliases(ByteView bytes);

ByteString encode_places(const std::set<sm::Place>& places);
std::set<sm::Place> decode_places(ByteView bytes);

ByteString encode_route_marks(const sm::RouteMarks& marks);
sm::RouteMarks decode_route_marks(ByteView bytes);

ByteString encode_found_pkeys(const sm::FoundPKeys& found);
sm::FoundPKeys decode_found_pkeys(ByteView bytes);

// Their ends are stored on the wall clock, which reads `zero` when the steady one reads zero.
ByteString encode_hold_downs(const std::vector<sm::HoldDown>& hold_downs, WallTime zero);
std::vector<sm::HoldDown> decode_hold_downs(ByteView bytes, WallTime zero);

ByteString encode_texts(const config::SettingTexts& texts);
config::SettingTexts decode_texts(ByteView bytes);

ByteString encode_wall_time(WallTime time);
WallTime decode_wall_time(ByteReader& reader);

ByteString encode_keys(const std::vector<Key>& keys);
std::vector<Key> decode_keys(ByteView bytes);

ByteString encode_port_keys(const std::map<sm::KeyHolder, Key>& keys);
std::map<sm::KeyHolder, Key> decode_port_keys(ByteView bytes);

}  // namespace ibsmd::daemon
