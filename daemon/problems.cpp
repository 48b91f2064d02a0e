#include "daemon/problems.hpp"

#include "daemon/daemon.hpp"
#include "daemon/ha/chunks.hpp"

namespace ibsmd::daemon {
namespace {

using wire::SmInfo;
using wire::SmState;

void add_cabling_problems(const BaselineKeeper& cabling, std::vector<Problem>& problems) {
  if (!cabling.plan_error().empty())
    problems.push_back(
        {"cabling_plan", cabling.plan_error(), "mend the file that cabling.plan names, and reload"});
  if (!cabling.report()) return;
  for (Problem problem : cabling.report()->differences) {
    if (problem.kind == "swapped" || problem.kind == "moved" || problem.kind == "extra")
      problem.kind = "miscabled";
    problems.push_back(std::move(problem));
  }
}

void add_fabric_problems(const Daemon& daemon, std::vector<Problem>& problems) {
  add_cabling_problems(daemon.cabling(), problems);
  std::set<sm::Place> below_plan;
  for (const Problem& problem : problems) {
    if (problem.kind == "slow") below_plan.insert(problem.ends.begin(), problem.ends.end());
  }
  for (const sm::LinkProblem& link : find_link_problems(daemon)) {
    if (link.kind < sm::LinkProblem::Kind::kNarrow || !below_plan.contains(link.one.place))
      problems.push_back(problem_of(link));
  }
  if (daemon.last_sweep()) {
    for (const std::string& text : daemon.last_sweep()->problems) problems.push_back({"sweep", text});
  }
  if (std::string text = daemon.manager().congestion().complaint(); !text.empty()) {
    problems.push_back(
        {"congestion_control", std::move(text),
         "check that it has standard congestion control, room for the table, and the key in keys.cc_key"});
  }
  for (sa::Problem& problem : daemon.sa_problems())
    problems.push_back({std::string(problem.kind), std::move(problem.text), std::move(problem.remedy)});
}

void add_differences(const config::SettingTexts& differences, const std::string& host,
                     std::vector<Problem>& problems) {
  for (const auto& [key, difference] : differences) {
    problems.push_back(
        {"config_differs", fmt::format("on {}, {} {}", host, key, difference),
         "to keep what is in force, copy it from `ibsmctl settings` into that file and run `ibsmctl reload` "
         "there; to change it, write the new value in every SM's file and run `ibsmctl reload` on the "
         "master"});
  }
}

void add_pair_problems(const Daemon& daemon, std::vector<Problem>& problems) {
  using Keys = Exchange::Standing::Keys;
  const sm::SubnetManager& manager = daemon.manager();
  const MirrorClient& mirror = daemon.continuity().mirror();
  const bool is_master = manager.state() == SmState::kMaster;
  const std::vector<SmInfo> managers = manager.managers();
  const std::size_t before = problems.size();
  for (auto& [kind, text, remedy] : manager.complaints())
    problems.push_back({std::string(kind), text, remedy});
  for (const SmInfo& peer : std::span(managers).subspan(1)) {
    const Exchange::Standing* const standing =
        daemon.continuity().exchange().standing_of(peer[SmInfo::kGuid]);
    if (standing == nullptr || (!is_master && peer[SmInfo::kState] != SmState::kMaster)) continue;
    const std::string name = manager.name_of_manager(peer[SmInfo::kGuid]);
    if (standing->keys == Keys::kOtherSaKey) {
      problems.push_back(
          {"keys_differ",
           fmt::format("the SM on {} has another SA_Key, so neither can mirror the other", name),
           "give both the same keys.sa_key and reload"});
    } else if (is_master && standing->keys == Keys::kLacksMKey) {
      problems.push_back(
          {"keys_differ",
           fmt::format("the SM on {} lacks the M_Key, and the default SA_Key does not unlock it", name),
           "copy the section named keys into its file and reload it, or stop it"});
    }
    if (is_master) add_differences(standing->differences, name, problems);
  }
  if (is_master) return;

  if (mirror.lacks_m_key()) {
    problems.push_back({"keys_differ",
                        "this SM lacks the subnet's M_Key, and the default SA_Key does not unlock it",
                        "copy the section named keys from the master's file, and reload"});
  }
  if (mirror.is_failing() && problems.size() == before) {
    problems.push_back({"no_mirror",
                        "the master cannot be mirrored, so a takeover would forget its groups and services",
                        "unless the master is only busy, check that both have the same SA_Key, and that this "
                        "SM's link is Active"});
  }
  const auto master =
      std::ranges::find(managers, SmState::kMaster, [](const SmInfo& sm) { return sm[SmInfo::kState]; });
  if (mirror.copy() != nullptr && master != managers.end()) {
    add_differences(decoded_or_empty(decode_texts, mirror.copy()->get({ChunkKind::kFileDifferences})),
                    manager.name_of_manager((*master)[SmInfo::kGuid]), problems);
  }
}

void add_tenant_problems(const Daemon& daemon, std::vector<Problem>& problems) {
  const Tenancy& tenancy = *daemon.settings().tenancy();
  for (std::string& clash : tenancy.clashes()) problems.push_back({"tenant_clash", std::move(clash)});
  if (tenancy.tenants.has_closed_fabric && are_too_weak_for_tenants(daemon.config().keys)) {
    problems.push_back({"weak_keys", "there are tenants, but the keys in force let any host undo them",
                        "set a secret keys.m_key, keys.sm_key and keys.sa_key, with keys.m_key_protection at "
                        "1 or more, and reload"});
  }
}

}  // namespace

Problem problem_of(const sm::LinkProblem& link) {
  const std::string text = fmt::format("{} - {} {}{}", link.one.name, link.other.name, link.symptom,
                                       link.is_held_down ? "; routes keep off it" : "");
  return {std::string(link.kind_name()), text, link.remedy, {link.one.place, link.other.place}};
}

std::vector<sm::LinkProblem> find_link_problems(const Daemon& daemon) {
  std::vector<sm::LinkProblem> links = daemon.health().problems();
  if (const auto& report = daemon.cabling().report())
    std::ranges::copy(report->odd_links, std::back_inserter(links));
  return links;
}

std::vector<Problem> find_problems(const Daemon& daemon) {
  const sm::SubnetManager& manager = daemon.manager();
  const bool is_managing = manager.state() == SmState::kMaster || manager.state() == SmState::kStandby;
  std::vector<Problem> problems;
  if (daemon.is_observer() ? !manager.view() : !is_managing) {
    problems.push_back({"not_managing",
                        daemon.is_observer() ? "this observer has not read the fabric yet"
                                             : "this SM is neither master nor standby yet",
                        "if that lasts, check the link of its port, and read the log"});
  }
  add_fabric_problems(daemon, problems);
  add_tenant_problems(daemon, problems);
  if (const config::Keys& keys = daemon.config().keys;
      keys.m_key_per_port && std::ranges::count(daemon.persistent().m_keys.shared, keys.m_key) != 0) {
    problems.push_back(
        {"weak_keys", "the ports' keys are made from an M_Key that all of them have been shown",
         "write a new m_key, sm_key and sa_key, beside m_key_per_port, in every SM's file, and reload"});
  }
  if (!daemon.api_error().empty())
    problems.push_back({"api", "the API is not served: " + daemon.api_error(), "mend that, and reload"});
  if (const std::string error = daemon.continuity().storage_error(); !error.empty())
    problems.push_back(
        {"storage", error, "make the state folder writable, or a restart will forget recent changes"});
  if (is_managing) {
    add_pair_problems(daemon, problems);
    add_differences(daemon.settings().differences(),
                    manager.name_of_manager(manager.sm_info()[SmInfo::kGuid]), problems);
  }
  for (const config::Mistake& mistake : daemon.reload_mistakes())
    problems.push_back({"reload_refused", mistake.text(), "mend it and reload, or the next start will fail"});
  return problems;
}

}  // namespace ibsmd::daemon
