#include "config/assemble.hpp"

#include <algorithm>

#include "config/consistency.hpp"
#include "config/file.hpp"
#include "config/opensm/files.hpp"
#include "config/opensm/options.hpp"
#include "config/opensm/reading.hpp"
#include "config/options.hpp"
#include "config/text.hpp"
#include "config/yaml/structures.hpp"
#include "config/yaml/yaml.hpp"

namespace ibsmd::config {
namespace {

namespace fs = std::filesystem;

void warn_if_keys_are_exposed(const fs::path& file, Draft& draft) {
  const Keys& keys = draft.config.keys;
  const Keys usual;
  if (keys.sm_key == usual.sm_key && keys.sa_key == usual.sa_key && keys.m_key == usual.m_key &&
      keys.cc_key == usual.cc_key)
    return;
  std::error_code ignored;
  const fs::file_status status = fs::status(file, ignored);
  if (is_regular_file(status) && (status.permissions() & fs::perms::others_read) != fs::perms::none) {
    draft.warn({file}, "holds keys, and every user can read it; run chmod o-r on it");
  }
}

// A save that failed leaves nothing, and so does a pipe that is read again. Only /dev/null is meant so.
void doubt_empty_file(const fs::path& file, Draft& draft) {
  std::error_code ignored;
  if (fs::is_character_file(file, ignored)) return;
  draft.warn({file}, "is empty, so it sets nothing; restore its content if it had any");
  draft.config.provenance.has_no_file = true;
}

void report_blemish(const std::optional<Blemish>& blemish, const fs::path& file, Stakes stakes,
                    std::string_view consequence, Draft& draft) {
  if (!blemish) return;
  report_readings({draft, file}, blemish->line, stakes,
                  {fmt::format("read past {} here", blemish->what), std::string(consequence),
                   "check that the file says what you want, and save it as ASCII with Unix line ends"});
}

void read_main_file(const fs::path& file, Draft& draft) {
  try {
    const std::string bytes = read_bytes(file);
    const std::string text = text_of_file(bytes, file);
    draft.has_opensm_conf = is_opensm_conf(text, file);
    if (draft.has_opensm_conf) {
      report_blemish(find_blemish(bytes, CarriageReturn::kIsBlank), file, Stakes::kHarmless,
                     "skips or misreads such lines", draft);
      read_opensm_conf(text, {draft, file});
    } else {
      read_yaml(text, {draft, file});
    }
    warn_if_keys_are_exposed(file, draft);
    if (text.empty()) doubt_empty_file(file, draft);
  } catch (const Error& error) {
    draft.adopt(error);
  }
}

// A port is chosen by GUID or by place. A flag for one way sets aside the file's choice by the other.
void drop_overruled_choice(const Inputs& inputs, PortChoice& port) {
  const auto is_given = [&](std::string_view key) {
    return inputs.flags.contains(std::string(find_option(key)->flags));
  };
  if (is_given("port.guid")) port = {};
  if (is_given("port.device") || is_given("port.number")) port.guid.reset();
}

void apply_flags(const Inputs& inputs, Draft& draft) {
  OpenSmValues values;
  for (const OpenSmFlag& flag : opensm_flags()) {
    const auto given = inputs.flags.find(std::string(flag.names));
    if (given == inputs.flags.end()) continue;
    values[std::string(flag.option)] = {flag.value.empty() ? given->second : std::string(flag.value),
                                        {given->first}};
  }
  apply_opensm_values(std::move(values), draft);

  drop_overruled_choice(inputs, draft.config.port);
  for (const Option& option : options()) {
    const auto given = inputs.flags.find(std::string(option.flags));
    if (given == inputs.flags.end()) continue;
    draft.places[std::string(option.key)] = {given->first};
    const std::string text = option.setting.is_switch ? "true" : given->second;
    if (auto problem = option.apply(draft.config, text, Spelling::kOpenSm))
      draft.refuse({given->first}, *problem);
    if (option.opensm_name.empty() || option.setting.is_switch) continue;
    compare_readings(option.opensm_name, {text, {given->first}},
                     opensm_value_of_flag(text, option.opensm_name), draft);
  }
}

using FileReader = void (*)(std::string_view, const Source&);

std::optional<Blemish> read_named_file(const NamedFile& file, FileReader read, CarriageReturn carriage_return,
                                       Draft& draft) {
  if (is_absent(file.path)) {
    draft.refuse(file.named_at,
                 fmt::format("{} does not exist; supply it, or mend the path", file.path.string()));
    return std::nullopt;
  }
  try {
    const std::string bytes = read_bytes(file.path);
    read(text_of_file(bytes, file.path), {draft, file.path});
    return find_blemish(bytes, carriage_return);
  } catch (const Error& error) {
    draft.adopt(error);
    return std::nullopt;
  }
}

void read_roots(Draft& draft) {
  if (!draft.roots_file) return;
  const auto blemish = read_named_file(*draft.roots_file, read_root_guids, CarriageReturn::kIsBlank, draft);
  report_blemish(blemish, draft.roots_file->path, Stakes::kHarmless, "stops reading there", draft);
}

// OpenSM runs whatever is wrong with such a file, so a site that names it in OpenSM's way may never have
// noticed.
void read_dispensable_file(const std::optional<NamedFile>& file, FileReader read, Draft& draft) {
  if (!file) return;
  const std::size_t mistakes_before = draft.mistakes.size();
  const auto blemish = read_named_file(*file, read, CarriageReturn::kIsBlank, draft);
  report_blemish(blemish, file->path, Stakes::kHarmless, "skips or misreads such lines", draft);
  if (!file->by_opensm_conf && file->named_at.line != 0) return;
  for (const Mistake& mistake : std::span(draft.mistakes).subspan(mistakes_before))
    draft.warn({mistake.source, mistake.line}, mistake.message + "; until then it is left out");
  draft.mistakes.resize(mistakes_before);
}

// Names only appear in messages, so no fault of their file is a reason to leave a subnet unmanaged.
void read_node_names_file(Draft& draft) {
  if (!draft.node_names_file) return;
  const fs::path& file = draft.node_names_file->path;
  try {
    read_node_name_map(read_text_file(file), {draft, file});
  } catch (const Error& error) {
    const Mistake& cause = error.mistakes().front();
    draft.warn({cause.source, cause.line}, cause.message + "; until then, nodes go by their descriptions");
  }
}

// The files that OpenSM reads without being asked.
class DefaultFiles {
 public:
  DefaultFiles(const Inputs& inputs, Draft& draft) : folders_(inputs.opensm_folders), draft_(draft) {}

  std::optional<NamedFile> find(std::string_view name) const {
    for (const fs::path& folder : folders_) {
      if (is_absent(folder / name)) continue;
      draft_.warn({folder / name}, "is read because OpenSM would read it; name it to end this notice");
      return NamedFile{folder / name};
    }
    return std::nullopt;
  }

  // A generated opensm.conf names the default file even where there has never been one.
  bool is_only_a_default(const std::optional<NamedFile>& file, std::string_view name) const {
    return file && file->by_opensm_conf && is_absent(file->path) &&
           std::ranges::any_of(folders_, [&](const fs::path& folder) {
             return file->path.lexically_normal() == folder / name;
           });
  }

 private:
  const std::vector<fs::path>& folders_;
  Draft& draft_;
};

// Whether it comes to the same as having no partitions.
bool is_open_to_all(const std::vector<Partition>& list) {
  if (list.size() != 1 || !is_default_partition(list[0].key)) return false;
  const std::vector<PartitionMembers>& members = list[0].members;
  return members.size() == 1 && members[0].membership == Membership::kFull && members[0].ports.adapters &&
         list[0].groups == std::vector{PartitionGroup{}};
}

void read_partitions(const DefaultFiles& defaults, bool looks_for_default, Draft& draft) {
  constexpr std::string_view kName = "partitions.conf";
  std::optional<NamedFile>& file = draft.partition_file;
  Partitions& partitions = draft.config.partitions;
  if (defaults.is_only_a_default(file, kName)) {
    draft.warn(file->named_at,
               fmt::format("{} does not exist, so no partitions are given", file->path.string()));
    return;
  }
  const bool is_unasked = !file && !partitions.list && looks_for_default;
  if (is_unasked) file = defaults.find(kName);
  if (!file) return;
  const auto blemish = read_named_file(*file, read_partitions_conf, CarriageReturn::kIsText, draft);
  // If it is OpenSM's own file that OpenSM cannot read, these partitions have never been in force.
  const bool would_divide =
      (is_unasked || draft.has_opensm_conf) && partitions.list && !is_open_to_all(*partitions.list);
  report_blemish(blemish, file->path, would_divide ? Stakes::kAccessOrTraffic : Stakes::kHarmless,
                 kOpenSmDropsPartitions, draft);
}

void read_policy(const DefaultFiles& defaults, bool looks_for_default, Draft& draft) {
  constexpr std::string_view kName = "qos-policy.conf";
  std::optional<NamedFile>& file = draft.qos_policy_file;
  const Qos& qos = draft.config.qos;
  const bool has_policy = !qos.rules.empty() || qos.default_level;
  if (!qos.enabled) {
    if (has_policy || (file && !file->by_opensm_conf)) {
      draft.warn(file ? file->named_at : draft.place_of("qos"),
                 "the QoS policy has no effect while QoS is off; add -Q");
    }
  } else if (defaults.is_only_a_default(file, kName)) {
    draft.warn(file->named_at,
               fmt::format("{} does not exist, so there are no QoS rules", file->path.string()));
  } else {
    if (!file && !has_policy && looks_for_default) file = defaults.find(kName);
    if (!file) return;
    const auto blemish = read_named_file(*file, read_qos_policy_conf, CarriageReturn::kIsText, draft);
    report_blemish(blemish, file->path, Stakes::kHarmless, kOpenSmDropsPolicy, draft);
  }
}

void read_routers(const DefaultFiles& defaults, Draft& draft) {
  constexpr std::string_view kName = "prefix-routes.conf";
  std::optional<NamedFile>& file = draft.prefix_routes_file;
  if (!file && draft.has_opensm_conf) file = defaults.find(kName);
  if (!defaults.is_only_a_default(file, kName)) read_dispensable_file(file, read_prefix_routes, draft);
}

void sort_by_line_within_sources(Mistakes& findings) {
  std::map<std::string, std::size_t> order;
  for (const Mistake& finding : findings) order.emplace(finding.source, order.size());
  std::ranges::stable_sort(
      findings, {}, [&](const Mistake& finding) { return std::pair(order[finding.source], finding.line); });
}

}  // namespace

std::vector<Flag> flags() {
  std::vector<Flag> all;
  for (const Option& option : options()) {
    if (option.flags.empty()) continue;
    const bool takes_value = !option.setting.is_switch;
    const std::string values =
        takes_value ? "\nTakes " + option.setting.expected(Spelling::kOpenSm) + "." : "";
    all.push_back({option.flags, std::string(option.help) + values, takes_value});
  }
  for (const OpenSmFlag& flag : opensm_flags()) {
    const auto& [support, note] = opensm_statuses().find(flag.option)->second;
    const std::string help = fmt::format("Sets {}, as in OpenSM.", note);
    all.push_back({flag.names, support == Support::kHonoured ? help : note, flag.value.empty(), support});
  }
  return all;
}

Draft assemble(const Inputs& inputs) {
  Draft draft;
  if (inputs.file) read_main_file(*inputs.file, draft);
  apply_flags(inputs, draft);

  const DefaultFiles defaults(inputs, draft);
  read_roots(draft);
  read_dispensable_file(draft.order_file, read_routing_order, draft);
  read_dispensable_file(draft.compute_ports_file, read_compute_ports, draft);
  read_dispensable_file(draft.io_ports_file, read_io_ports, draft);
  read_routers(defaults, draft);
  const bool looks_for_partitions = draft.has_opensm_conf || inputs.succeeds_opensm;
  read_partitions(defaults, looks_for_partitions, draft);
  read_policy(defaults, draft.has_opensm_conf || (inputs.succeeds_opensm && !inputs.file), draft);
  read_node_names_file(draft);
  draft.config.provenance.has_no_file |= !inputs.file;
  for (const auto& [key, place] : draft.places) draft.config.provenance.written.insert(key);
  check_consistency(draft);
  return draft;
}

Loaded finish(Draft draft) {
  sort_by_line_within_sources(draft.mistakes);
  sort_by_line_within_sources(draft.warnings);
  if (!draft.mistakes.empty()) throw Error(std::move(draft.mistakes));
  return {std::move(draft.config), std::move(draft.warnings)};
}

}  // namespace ibsmd::config
