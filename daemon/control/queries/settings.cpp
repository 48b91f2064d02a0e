#include "config/options.hpp"
#include "daemon/control/running.hpp"

namespace ibsmd::control {
namespace {

using Origin = daemon::SettingInForce::Origin;

constexpr std::array<std::string_view, 4> kOrigins{"default", "fabric", "file", "edit"};

// With the partitions that were found in the ports, if nobody has written any.
daemon::Settings with_found_partitions(daemon::Settings settings, const sm::FoundPKeys& found) {
  if (found.tables.empty() || settings.contains(config::kPartitionListKey)) return settings;
  config::Config config;
  config.partitions.list = sm::as_partitions(found);
  // Each has been given a broadcast group.
  for (config::Partition& partition : *config.partitions.list) partition.groups.emplace_back();
  const config::SubnetSetting& list = *config::find_subnet_setting(config::kPartitionListKey);
  settings[std::string(list.key)] = {.origin = Origin::kFabric, .text = list.print(config)};
  return settings;
}

json::object describe_settings(const daemon::Settings& settings) {
  json::array listed;
  std::string yaml;
  std::string_view section;
  for (const config::SubnetSetting& setting : config::subnet_settings()) {
    const auto held = settings.find(setting.key);
    if (held == settings.end()) continue;
    const daemon::SettingInForce& value = held->second;
    listed.push_back(json::object{{"key", setting.key},
                                  {"value", setting.is_secret ? json::value() : json::value(value.text)},
                                  {"origin", kOrigins.at(static_cast<std::size_t>(value.origin))},
                                  {"version", value.version}});
    if (value.text == setting.default_text() && !value.is_withheld) continue;
    if (std::exchange(section, config::section_of(setting.key)) != config::section_of(setting.key))
      yaml += fmt::format("{}:\n", section);
    if (value.origin == Origin::kFabric) yaml += "  # As the running fabric had it.\n";
    yaml += setting.is_secret
                ? fmt::format("  # {} is set, and is not shown.\n", config::name_of(setting.key))
                : setting.as_yaml(value.text);
  }
  json::object result = describe_version(settings);
  result["settings"] = std::move(listed);
  result["yaml"] = yaml;
  return result;
}

}  // namespace

json::object describe_version(const daemon::Settings& settings) {
  const daemon::SettingInForce newest = daemon::newest_of(settings);
  if (newest.version == 0) return {{"version", 0}, {"time", nullptr}, {"port_guid", nullptr}};
  return {
      {"version", newest.version}, {"time", time_text(newest.time)}, {"port_guid", text_of(newest.author)}};
}

Running command::Settings::run(Controller& controller) const {
  daemon::Daemon& daemon = controller.daemon();
  return controller.beside_reactor(
      [settings = daemon.settings().settings(), found = daemon.found_pkeys()](const std::stop_token&) {
        return success(describe_settings(with_found_partitions(settings, found)));
      });
}

}  // namespace ibsmd::control
