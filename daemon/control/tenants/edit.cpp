#include "daemon/control/tenants/edit.hpp"

#include <charconv>

#include "config/text.hpp"
#include "sm/policy/partition_policy.hpp"

namespace ibsmd::control {
namespace {

using daemon::Member;
using daemon::Membership;
using daemon::Tenant;

constexpr std::size_t kMostMemberships = 65536;
// An SM that returns after longer than this may bring back what was removed.
constexpr std::chrono::days kRemovalsKept{30};
constexpr std::size_t kMostRemovalsKept = 16384;
// That is how UFM names them.
constexpr std::string_view kApiTenantPrefix = "api_pkey_";

// Nothing if it is no number. The membership bit is ignored.
std::optional<PKey> parse_pkey(std::string_view text) {
  const auto number = parse_number(config::lower_case(text));
  if (!number) return std::nullopt;
  const PKey key = partition_of(PKey(static_cast<std::uint16_t>(*number)));
  if (*number > kDefaultPKey.value || key == PKey() || is_default_partition(key))
    throw Refusal("a tenant's P_Key cannot be '{}'; give 0x1 to 0x7ffe", text);
  return key;
}

void check_tenant_name(const std::string& name) {
  constexpr std::size_t kLongestName = 64;
  const auto is_fit = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  if (name.empty() || name.size() > kLongestName || !std::ranges::all_of(name, is_fit) ||
      parse_number(config::lower_case(name)))
    throw Refusal(
        "a tenant cannot be called '{:.80}'; use up to {} letters, digits, '-', '_' and '.', and not a "
        "number",
        name, kLongestName);
}

wire::Mtu parse_mtu(std::uint64_t bytes) {
  using enum wire::Mtu;
  for (const wire::Mtu mtu : {k256, k512, k1024, k2048, k4096}) {
    if (bytes_of(mtu) == bytes) return mtu;
  }
  throw Refusal("the MTU cannot be {}; give 256, 512, 1024, 2048 or 4096", bytes);
}

Rate parse_gbps(std::string_view text) {
  double gbps = 0;
  const bool is_number =
      std::from_chars(text.begin(), text.end(), gbps).ptr == text.end() && gbps > 0 && gbps < 1e6;
  const Rate rate(is_number ? static_cast<std::uint32_t>(gbps * 1000) : 0);
  if (wire::rate_of(wire::code_of(rate)) != rate)
    throw Refusal("the rate cannot be '{}'; give one of InfiniBand's in Gb/s, such as 2.5, 10, 100 or 400",
                  text);
  return rate;
}

}  // namespace

std::string host_text(Guid port, const std::string& host) { return host.empty() ? text_of(port) : host; }

std::optional<PKey> find_tenant(const daemon::Tenants& tenants, std::string_view tenant) {
  if (const std::optional<PKey> key = parse_pkey(tenant))
    return tenants.find(*key) != nullptr ? key : std::nullopt;
  std::optional<PKey> found;
  for (const auto& [key, candidate] : tenants.by_key) {
    if (candidate.is_deleted || candidate.name != tenant) continue;
    // Each side of a split fabric may have made one.
    if (found) throw Refusal("two tenants are called {}; give the P_Key, {} or {}", tenant, *found, key);
    found = key;
  }
  return found;
}

PKey existing_tenant(const daemon::Tenants& tenants, std::string_view tenant) {
  if (const std::optional<PKey> key = find_tenant(tenants, tenant)) return *key;
  throw Refusal(Grounds::kMissing, "there is no tenant '{}'; see `ibsmctl tenant list`", tenant);
}

TenantEdit::TenantEdit(const daemon::Tenancy& before, const sm::View& view, WallTime now)
    : before_(before), view_(view), now_(std::chrono::floor<std::chrono::milliseconds>(now)) {}

void TenantEdit::apply(const command::TenantCreate& request) {
  check_tenant_name(request.name);
  const std::optional<PKey> wanted = request.pkey ? parse_pkey(*request.pkey) : std::nullopt;
  if (request.pkey && !wanted)
    throw Refusal("a tenant's P_Key cannot be '{}'; give 0x1 to 0x7ffe", *request.pkey);
  const std::optional<PKey> existing = find_tenant(tenants_, request.name);
  if (!existing) return void(create(request.name, wanted, !request.lacks_ipoib));
  if (wanted.value_or(*existing) != *existing || tenants_.find(*existing)->has_ipoib == request.lacks_ipoib)
    throw Refusal("tenant {} exists already, with another P_Key or IPoIB setting; delete it first",
                  title(*existing));
  keys_.insert(*existing);
}

void TenantEdit::apply(const command::TenantAdd& request) {
  if (request.creates && !find_tenant(tenants_, request.tenant)) {
    const std::optional<PKey> wanted = parse_pkey(request.tenant);
    create(wanted ? fmt::format("{}{:#x}", kApiTenantPrefix, wanted->value) : request.tenant, wanted,
           !request.lacks_ipoib);
  }
  const PKey key = use_tenant(request.tenant);
  const Membership wanted{key, tenants_.find(key)->created, !request.is_limited, !request.leaves_index0};
  const std::string summary =
      fmt::format("add to {} as a {} member", title(key), wanted.is_full ? "full" : "limited");
  const HostPorts named = finder_.in_fabric(request.hosts);
  if (request.replaces) take_out_all_but(key, named);
  for (const auto& [port, host] : named) {
    ports_[port] = host;
    const Membership* const held = tenants_.membership(port, key);
    if (held != nullptr && *held == wanted) continue;
    for (const Membership& other : touch(port, host).memberships) {
      if (held == nullptr && !request.is_shared)
        throw Refusal(
            "{} is in tenant {}, and nothing was changed; use `tenant move`, or give --shared to have it in "
            "both",
            host_text(port, host), title(other.key));
    }
    put(port, host, wanted);
    changes_.push_back({Kind::kAdd, summary, port, host});
  }
}

void TenantEdit::apply(const command::TenantRemove& request) {
  const PKey key = use_tenant(request.tenant);
  ports_ = finder_.among_members({key}, request.hosts);
  for (const auto& [port, host] : ports_) {
    if (!request.acts_as_ufm && !tenants_.members.contains(port) && !view_.subnet().find_endport(port))
      throw Refusal(
          "{} is in no tenant and not in the fabric, and nothing was changed; for a host that is off, give "
          "its name or its port GUID",
          port);
    if (tenants_.membership(port, key) == nullptr) continue;
    take_out(port, key);
    changes_.push_back({Kind::kRemove, "remove from " + title(key), port, host});
  }
  const auto is_left = [&](const auto& entry) { return tenants_.membership(entry.first, key) != nullptr; };
  if (request.acts_as_ufm && tenants_.find(key)->name.starts_with(kApiTenantPrefix) &&
      std::ranges::none_of(tenants_.members, is_left))
    end_tenant(key);
}

void TenantEdit::apply(const command::TenantMove& request) {
  const PKey from = use_tenant(request.from);
  const PKey to = use_tenant(request.to);
  if (from == to) throw Refusal("both tenants are {}; give two different ones", title(from));
  ports_ = finder_.among_members({from, to}, request.hosts);
  for (const auto& [port, host] : ports_) {
    const Membership* const held = tenants_.membership(port, from);
    if (held == nullptr && tenants_.membership(port, to) != nullptr) continue;
    if (held == nullptr)
      throw Refusal("{} is not in tenant {}, and nothing was changed; see `ibsmctl tenant list {}`",
                    host_text(port, host), title(from), from);
    const Membership moved{to, tenants_.find(to)->created, held->is_full, held->wants_index0};
    take_out(port, from);
    put(port, host, moved);
    changes_.push_back({Kind::kMove, fmt::format("move from {} to {}", title(from), title(to)), port, host});
  }
}

void TenantEdit::apply(const command::TenantSet& request) {
  const PKey key = use_tenant(request.tenant);
  Tenant& tenant = tenants_.by_key.at(key);
  if (!request.mtu && !request.sl && !request.rate) throw Refusal("give --mtu, --sl or --rate");
  if (request.sl > 15) throw Refusal("the SL cannot be {}; give 0 to 15", request.sl.value_or(0));
  if (request.mtu) tenant.mtu = parse_mtu(*request.mtu);
  if (request.sl) tenant.sl = Sl(static_cast<std::uint8_t>(*request.sl));
  if (request.rate) tenant.rate = parse_gbps(*request.rate);
  if (tenant == before_.tenants.by_key.at(key)) return;
  tenant.changed = after(tenant.changed);
  changes_.push_back({Kind::kSet, fmt::format("give {} SL {}, MTU {} and {} Gb/s", title(key),
                                              tenant.sl.value, bytes_of(tenant.mtu), in_gbps(tenant.rate))});
}

void TenantEdit::apply(const command::TenantDelete& request) {
  refuse_if_written(request.tenant);
  if (!find_tenant(tenants_, request.tenant))
    return notes_.push_back(fmt::format("there is no tenant '{}'", request.tenant));
  const PKey key = use_tenant(request.tenant);
  take_out_all_but(key, {});
  end_tenant(key);
}

void TenantEdit::end_tenant(PKey key) {
  changes_.push_back({Kind::kDelete, "delete tenant " + title(key)});
  Tenant& tenant = tenants_.by_key.at(key);
  tenant.is_deleted = true;
  tenant.changed = after(tenant.changed);
}

void TenantEdit::forget_old_removals() {
  std::erase_if(tenants_.by_key, [this](const auto& entry) {
    return entry.second.is_deleted && now_ - entry.second.changed > kRemovalsKept;
  });
  std::vector<std::pair<WallTime, Guid>> removals;
  for (const auto& [port, member] : tenants_.members) {
    if (member.memberships.empty()) removals.emplace_back(member.changed, port);
  }
  std::ranges::sort(removals, std::greater());
  for (std::size_t at = 0; at < removals.size(); ++at) {
    if (at >= kMostRemovalsKept || now_ - removals[at].first > kRemovalsKept)
      tenants_.members.erase(removals[at].second);
  }
}

void TenantEdit::finish() {
  forget_old_removals();
  std::size_t memberships = 0;
  for (const auto& [port, member] : tenants_.members) memberships += member.memberships.size();
  const auto has = [this](Kind kind) { return std::ranges::count(changes_, kind, &Change::kind) != 0; };
  if (has(Kind::kAdd) && memberships > kMostMemberships)
    throw Refusal("the tenants may hold at most {} ports", kMostMemberships);
  if (!has(Kind::kAdd) && !has(Kind::kCreate)) return;

  // What the first host would meet is better said at once.
  const bool is_closed = std::exchange(tenants_.has_closed_fabric, true);
  const std::vector<std::string> old_clashes = before_.clashes();
  for (const std::string& clash : daemon::find_clashes(tenants_, before_.written)) {
    if (std::ranges::count(old_clashes, clash) == 0) throw Refusal("nothing was changed, because {}", clash);
  }
  tenants_.has_closed_fabric = is_closed || has(Kind::kAdd);
  if (!is_closed && !before_.written) {
    notes_.push_back(fmt::format(
        "{}, every host is a limited member of the default partition. Hosts in no tenant then reach only the "
        "SM, and not each other, so put those that must go on talking into a tenant of their own",
        has(Kind::kAdd) ? "with this first host in a tenant" : "once the first host is in a tenant"));
  }
  if (has(Kind::kAdd)) note_open_doors();
}

void TenantEdit::refuse_if_written(std::string_view tenant) const {
  if (!before_.written || find_tenant(tenants_, tenant)) return;
  const std::optional<PKey> key = parse_pkey(tenant);
  for (const config::Partition& partition : *before_.written) {
    if (partition.key == key || partition.name == tenant)
      throw Refusal("partition {} is in the configuration, and is no tenant; change it there, and reload",
                    partition.key);
  }
}

PKey TenantEdit::use_tenant(std::string_view tenant) {
  refuse_if_written(tenant);
  return *keys_.insert(existing_tenant(tenants_, tenant)).first;
}

PKey TenantEdit::create(const std::string& name, std::optional<PKey> wanted, bool has_ipoib) {
  check_tenant_name(name);
  if (const auto namesake = find_tenant(tenants_, name))
    throw Refusal("tenant {} has that name already", title(*namesake));
  const PKey key = wanted ? *wanted : free_key();
  if (tenants_.find(key) != nullptr)
    throw Refusal("tenant {} has that P_Key already; give another, or none", title(key));
  Tenant& tenant = tenants_.by_key[key];
  const WallTime time = after(tenant.changed);
  tenant = {.changed = time, .created = time, .name = name, .has_ipoib = has_ipoib};
  changes_.push_back({Kind::kCreate, "create tenant " + title(key)});
  return *keys_.insert(key).first;
}

// A host that is away may still hold a deleted tenant's key, so those come last.
PKey TenantEdit::free_key() const {
  std::set<PKey> written;
  if (before_.written) {
    for (const config::Partition& partition : *before_.written) written.insert(partition.key);
  }
  std::optional<PKey> of_deleted;
  for (PKey key{1}; !is_default_partition(key); ++key.value) {
    if (written.contains(key) || tenants_.find(key) != nullptr) continue;
    if (!tenants_.by_key.contains(key)) return key;
    of_deleted = of_deleted.value_or(key);
  }
  if (!of_deleted) throw Refusal("every P_Key is in use; delete a tenant");
  return *of_deleted;
}

Member& TenantEdit::touch(Guid port, const std::string& host) {
  Member& member = tenants_.members[port];
  member.changed = after(member.changed);
  if (!host.empty()) member.name = host;
  std::erase_if(member.memberships, [this](const Membership& one) { return !tenants_.counts(one); });
  return member;
}

void TenantEdit::put(Guid port, const std::string& host, const Membership& membership) {
  take_out(port, membership.key);
  touch(port, host).memberships.push_back(membership);
}

void TenantEdit::take_out(Guid port, PKey key) {
  std::erase_if(touch(port, "").memberships, [key](const Membership& one) { return one.key == key; });
}

void TenantEdit::take_out_all_but(PKey key, const HostPorts& staying) {
  for (const auto& [port, member] : before_.tenants.members) {
    if (staying.contains(port) || tenants_.membership(port, key) == nullptr) continue;
    take_out(port, key);
    ports_[port] = member.name;
    changes_.push_back({Kind::kRemove, "remove from " + title(key), port, member.name});
  }
}

void TenantEdit::note_open_doors() {
  const sm::Subnet& subnet = view_.subnet();
  if (ports_.contains(subnet[subnet.local_port()].guid))
    notes_.emplace_back(
        "the SM's own port is among these; it stays a full member of the default partition, and reaches "
        "every host");
  if (!before_.written) return;
  sm::PartitionPolicy of_file({.list = before_.written});
  std::map<PKey, std::vector<std::string>> also_in;
  for (const auto& [port, host] : ports_) {
    const auto endport = subnet.find_endport(port);
    const sm::PortTraits traits = endport && !subnet.is_virtual(*endport)
                                      ? sm::PortTraits::of(subnet, *endport)
                                      : sm::PortTraits{.guid = port};
    for (const PKey key : of_file.grant_for(traits).keys) {
      if (!is_default_partition(key)) also_in[partition_of(key)].push_back(host_text(port, host));
    }
  }
  for (const auto& [key, hosts] : also_in)
    notes_.push_back(
        fmt::format("the configuration also has {} in partition {}", text::first_few(hosts), key));
}

// Whatever the hosts' clocks say, a change is later than the one that it follows.
WallTime TenantEdit::after(WallTime last_change) const {
  return std::max(now_, last_change + std::chrono::milliseconds(1));
}

}  // namespace ibsmd::control
