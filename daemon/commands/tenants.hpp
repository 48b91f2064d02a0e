// The commands that change the tenants.
#pragma once

#include "daemon/commands/usage.hpp"

namespace ibsmd::control::command {

inline constexpr std::string_view kTenantHelp = "The tenant's name or P_Key.";
inline constexpr std::string_view kHostsHelp = "Names, hostlists such as 'h[1-2]', and node or port GUIDs.";
inline constexpr std::string_view kDryRunHelp = "Only say what would change.";
inline constexpr std::string_view kNoIpoibHelp = "Give a new tenant no broadcast group for IPoIB.";

struct TenantChange {
  bool is_dry_run = false;
  std::string caller;  // the transport says who it is

  static std::string render(const Json& result);
};

struct TenantCreate : TenantChange {
  static constexpr Usage kUsage{"tenant create", kRoutes, kSlow, "Make a tenant, with no hosts yet.",
                                "tenant create red --pkey 0x10"};
  std::string name;
  Text pkey;
  bool lacks_ipoib = false;

  void parameters(auto add) {
    add(name, "name", "Letters, digits, '-', '_' and '.'.");
    add(pkey, "--pkey", "0x1 to 0x7ffe. Default: a free one.");
    add(lacks_ipoib, "--no-ipoib", kNoIpoibHelp);
    add(is_dry_run, "--dry-run", kDryRunHelp);
  }
  Running run(Controller& controller) const;
};

struct TenantAdd : TenantChange {
  static constexpr Usage kUsage{"tenant add", kRoutes, kSlow, "Put hosts into a tenant.",
                                "tenant add red 'gpu[01-08]'"};
  std::string tenant;
  Words hosts;
  bool is_limited = false;
  bool is_shared = false;
  bool leaves_index0 = false;
  bool creates = false;
  bool lacks_ipoib = false;
  bool replaces = false;

  void parameters(auto add) {
    add(tenant, "tenant", kTenantHelp);
    add(hosts, "hosts", kHostsHelp);
    add(is_limited, "--limited", "They reach only the tenant's full members.");
    add(is_shared, "--shared", "They may stay in other tenants too.");
    add(leaves_index0, "--no-index0", "Leave the default P_Key first in their tables.");
    add(creates, "--create", "Make the tenant if there is none.");
    add(lacks_ipoib, "--no-ipoib", kNoIpoibHelp);
    add(replaces, "--replace", "Take out every other member.");
    add(is_dry_run, "--dry-run", kDryRunHelp);
  }
  Running run(Controller& controller) const;
};

struct TenantRemove : TenantChange {
  static constexpr Usage kUsage{"tenant remove", kRoutes, kSlow, "Take hosts out of a tenant.",
                                "tenant remove red gpu08"};
  std::string tenant;
  Words hosts;
  bool acts_as_ufm =
      false;  // an unknown GUID is no mistake, and a tenant that the API made ends with its last member

  void parameters(auto add) {
    add(tenant, "tenant", kTenantHelp);
    add(hosts, "hosts", kHostsHelp);
    add(acts_as_ufm, "as-ufm", kNotForPeople);
    add(is_dry_run, "--dry-run", kDryRunHelp);
  }
  Running run(Controller& controller) const;
};

struct TenantMove : TenantChange {
  static constexpr Usage kUsage{"tenant move", kRoutes, kSlow,
                                "Move hosts from one tenant to another. They are never in both.",
                                "tenant move red blue gpu07"};
  std::string from;
  std::string to;
  Words hosts;

  void parameters(auto add) {
    add(from, "from", "The tenant that they leave.");
    add(to, "to", "The tenant that they enter.");
    add(hosts, "hosts", kHostsHelp);
    add(is_dry_run, "--dry-run", kDryRunHelp);
  }
  Running run(Controller& controller) const;
};

struct TenantSet : TenantChange {
  static constexpr Usage kUsage{"tenant set", kRoutes, kSlow,
                                "Change a tenant's SL, or the MTU or rate of its broadcast group.",
                                "tenant set red --mtu 4096"};
  std::string tenant;
  Number mtu;
  Number sl;
  Text rate;

  void parameters(auto add) {
    add(tenant, "tenant", kTenantHelp);
    add(mtu, "--mtu", "256 to 4096 bytes. A new tenant has 2048.");
    add(sl, "--sl", "0 to 15. A new tenant has 0.");
    add(rate, "--rate", "In Gb/s, such as 2.5 or 100. A new tenant has 10.");
    add(is_dry_run, "--dry-run", kDryRunHelp);
  }
  Running run(Controller& controller) const;
};

struct TenantDelete : TenantChange {
  static constexpr Usage kUsage{"tenant delete", kRoutes, kSlow,
                                "Take all hosts out of a tenant, and delete it.",
                                "tenant delete red --dry-run"};
  std::string tenant;

  void parameters(auto add) {
    add(tenant, "tenant", kTenantHelp);
    add(is_dry_run, "--dry-run", kDryRunHelp);
  }
  Running run(Controller& controller) const;
};

}  // namespace ibsmd::control::command
