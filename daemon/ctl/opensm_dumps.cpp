#include "daemon/ctl/opensm_dumps.hpp"

#include <fstream>
#include <functional>
#include <optional>
#include <vector>

#include <boost/algorithm/hex.hpp>
#include <fmt/compile.h>
#include <unistd.h>

namespace ibsmd::ctl {
namespace {

constexpr std::uint8_t kNoPort = 255;

struct DumpedSwitch {
  std::uint64_t guid = 0;
  std::vector<std::uint8_t> lft;
  std::vector<std::size_t> peers;  // by port; past the last switch if it leads to none
};
using DumpedSwitches = std::vector<DumpedSwitch>;

DumpedSwitches read_switches(const boost::json::array& listed) {
  DumpedSwitches switches;
  for (const boost::json::value& each : listed) {
    DumpedSwitch& added = switches.emplace_back(DumpedSwitch{each.at("guid").to_number<std::uint64_t>()});
    boost::algorithm::unhex(std::string_view(each.at("lft").as_string()), std::back_inserter(added.lft));
    for (const boost::json::value& peer : each.at("peers").as_array())
      added.peers.push_back(peer.to_number<std::size_t>());
    added.peers.resize(kNoPort + 1, listed.size());
  }
  return switches;
}

struct ShortestWay {
  std::size_t hops = 0;
  std::size_t first_port = 0;
};

// By switch.
std::vector<std::optional<ShortestWay>> shortest_ways(const DumpedSwitches& switches, std::size_t from) {
  std::vector<std::optional<ShortestWay>> ways(switches.size());
  ways[from].emplace();
  std::vector<std::size_t> met{from};
  for (std::size_t next = 0; next < met.size(); ++next) {
    const ShortestWay here = *ways[met[next]];
    for (std::size_t port = 0; port < kNoPort; ++port) {
      const std::size_t peer = switches[met[next]].peers[port];
      if (peer >= switches.size() || ways[peer]) continue;
      ways[peer] = {here.hops + 1, next == 0 ? port : here.first_port};
      met.push_back(peer);
    }
  }
  return ways;
}

void write_fdb(const DumpedSwitches& switches, std::size_t from, std::ostream& out) {
  const auto ways = shortest_ways(switches, from);
  std::string lines = fmt::format("dump_ucast_routes: Switch {:#018x}\nLID    : Port : Hops : Optimal\n",
                                  switches[from].guid);
  for (std::size_t lid = 1; lid < switches[from].lft.size(); ++lid) {
    const auto onward = [&](std::size_t at) { return switches[at].peers[switches[at].lft.at(lid)]; };
    std::size_t home = from;
    std::size_t trunks = 0;
    for (; onward(home) < switches.size() && trunks < switches.size(); ++trunks) home = onward(home);
    const std::size_t last_hop = switches[home].lft[lid] == 0 ? 0 : 1;
    const unsigned port = switches[from].lft[lid];
    fmt::format_to(std::back_inserter(lines), FMT_COMPILE("0x{:04X} : "), lid);
    if (port == kNoPort) {
      lines += "UNREACHABLE\n";
    } else if (switches[home].lft[lid] == kNoPort || trunks == switches.size()) {
      lines += fmt::format("{:03}  : HOPS UNKNOWN\n", port);
    } else {
      fmt::format_to(std::back_inserter(lines), FMT_COMPILE("{:03}  : {:02}   : "), port, trunks + last_hop);
      const ShortestWay best = ways[home].value();
      lines += best.hops == trunks ? "yes\n"
                                   : fmt::format("No {} hop path possible via port {}!\n",
                                                 best.hops + last_hop, best.first_port);
    }
  }
  out << lines;
}

// A script that reads the last dump must not find half of the next.
void replace_file(const std::filesystem::path& file, const std::function<void(std::ostream&)>& write) {
  const std::filesystem::path draft = fmt::format("{}.{}", file.string(), ::getpid());
  std::ofstream out(draft);
  if (out) write(out);
  out.close();
  std::error_code error(out ? 0 : errno, std::generic_category());
  if (out) std::filesystem::rename(draft, file, error);
  if (out && !error) return;
  std::error_code ignored;
  std::filesystem::remove(draft, ignored);
  throw std::system_error(error, "cannot write " + file.string());
}

}  // namespace

boost::json::value write_opensm_dumps(const boost::json::value& dumps, const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw std::system_error(error, "cannot create " + folder.string());
  boost::json::array names;
  const auto write = [&](const char* name, const std::function<void(std::ostream&)>& contents) {
    replace_file(folder / name, contents);
    names.emplace_back(name);
  };
  write("opensm-subnet.lst",
        [&](std::ostream& out) { out << std::string_view(dumps.at("subnet_lst").as_string()); });
  write("opensm.fdbs", [&](std::ostream& out) {
    const DumpedSwitches switches = read_switches(dumps.at("switches").as_array());
    for (std::size_t at = 0; at < switches.size() && out; ++at) write_fdb(switches, at, out);
  });
  write("opensm.mcfdbs", [&](std::ostream& out) { out << std::string_view(dumps.at("mcfdbs").as_string()); });
  return boost::json::object{{"folder", folder.string()}, {"files", std::move(names)}};
}

}  // namespace ibsmd::ctl
