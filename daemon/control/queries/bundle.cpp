#include <boost/algorithm/hex.hpp>
#include <boost/json/parse.hpp>
#include <sys/utsname.h>

#include "config/yaml/yaml.hpp"
#include "daemon/control/running.hpp"
#include "daemon/version/version.hpp"

namespace ibsmd::control {
namespace {

struct BundlePart {
  std::string_view file;
  std::string_view command;
  std::string_view flag;
};

constexpr std::array<BundlePart, 9> kBundleParts{{{"status.json", "status"},
                                                  {"problems.json", "problems"},
                                                  {"events.json", "events"},
                                                  {"settings.json", "settings"},
                                                  {"tenants.json", "tenant list", "members"},
                                                  {"nodes.json", "nodes"},
                                                  {"ports.json", "ports", "problems"},
                                                  {"cabling.json", "cabling check"},
                                                  {"fabric.topo", "topology"}}};

std::string versions_text(const daemon::Daemon& daemon) {
  utsname system{};
  ::uname(&system);
  return fmt::format("ibsmd {}\nkernel {} {}\nport {}\n", version_and_commit(), system.release,
                     system.machine, daemon.dispatcher().identity().name);
}

std::string config_text(config::Config config) {
  config.keys.sm_key = config.keys.sa_key = config.keys.m_key = config.keys.cc_key = Key();
  return "# The keys are written as zero, whatever they are.\n" + config::to_yaml(config);
}

// In the form of ibroute, a large fabric's would take a gigabyte.
std::string routes_text(const routing::Routes& routes) {
  constexpr std::size_t kSize = routing::kLidsPerBlock;
  std::string lines =
      "# A line for each switch: its GUID, and then its LFT in blocks of 64 LIDs, with two hexadecimal\n"
      "# digits for each port. A block that is the same as in the line above is written as =.\n";
  std::span<const PortNumber> above;
  for (std::size_t at = 0; at < routes.tables.size(); ++at) {
    const std::span<const PortNumber> table = *routes.tables[at];
    lines += text_of(routes.graph->switches[at].guid);
    for (std::size_t first = 0; first + kSize <= table.size(); first += kSize) {
      const auto block = table.subspan(first, kSize);
      const bool is_repeated = first < above.size() && std::ranges::equal(block, above.subspan(first, kSize));
      lines += is_repeated ? " =" : " ";
      if (!is_repeated) boost::algorithm::hex_lower(block.begin(), block.end(), std::back_inserter(lines));
    }
    lines += '\n';
    above = table;
  }
  return lines;
}

}  // namespace

// The client makes the archive.
Running command::Bundle::run(Controller& controller) const {
  std::vector<vendor::Task<Reply>> asked;
  for (const BundlePart& part : kBundleParts) {
    Arguments arguments;
    arguments["command"] = part.command;
    arguments[std::string(part.flag)];
    asked.push_back(controller.carry_out(std::move(arguments)));
  }
  std::vector<Reply> replies;
  replies.reserve(asked.size());
  for (vendor::Task<Reply>& reply : asked) replies.push_back(co_await reply);

  const std::string versions = versions_text(controller.daemon());
  const config::Config config = controller.daemon().config();
  const std::shared_ptr<const sm::View> view = controller.daemon().manager().view();
  const auto pack = [&](const std::stop_token&) {
    Listing files("files");
    const auto add = [&files](std::string_view name, std::string_view contents) {
      json::object entry{{"name", name}};
      entry["text"] = contents;
      files.add(std::move(entry));
    };
    add("versions.txt", versions);
    add("config.yaml", config_text(config));
    for (std::size_t at = 0; at < replies.size(); ++at) {
      const BundlePart& part = kBundleParts.at(at);
      // A standby knows nothing of the fabric.
      if (replies[at].is_refusal) continue;
      const bool is_json = part.file.ends_with(".json");
      add(part.file, is_json ? replies[at].json + '\n'
                             : std::string(json::parse(replies[at].json).at(part.command).as_string()));
    }
    if (view) add("routes.txt", routes_text(*view->routes()));
    return success(std::move(files));
  };
  vendor::Task<Reply> packing = controller.beside_reactor(pack, Effort::kHeavy);
  co_return co_await packing;
}

}  // namespace ibsmd::control
