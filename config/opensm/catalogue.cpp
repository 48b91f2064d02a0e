#include "config/opensm/catalogue.hpp"

#include <algorithm>
#include <array>

#include "config/text.hpp"
#include "config/values.hpp"

namespace ibsmd::config {
namespace {

struct ForeignGroup {
  Support support;
  std::string_view note;
  std::string_view options;  // "NAME=DEFAULTS", between spaces
};

// After a change here, change docs/admin/migrating-from-opensm.md to match. A test compares the two.
// clang-format off
constexpr auto kForeignGroups = std::to_array<ForeignGroup>({
    {Support::kRefused, "keys change only when you change them, which a reload does with no outage",
     "periodic_key_update=0"},
    {Support::kRefused, "ibsmd isolates by partitions alone",
     "tenants_policy_enabled=false router_policy_enabled=false topo_config_enabled=false"},
    {Support::kRefused, "ibsmd trusts SA requests by SA_Key and partitions alone",
     "sa_enhanced_trust_model=false service_name2key_map_file=(null)"},
    {Support::kRefused, "ibsmd sets no keys for other management classes",
     "cc_key_enable=0|1 vs_key_enable=0|1 n2n_key_enable=0|1"},
    {Support::kRefused, "ibsmd would manage the fabric; --observe only watches it",
     "sm_inactive=false"},
    {Support::kMeaningless, "it only tunes a feature that is refused",
     "tenants_policy_file router_policy_file topo_config_file sa_etm_allow_untrusted_proxy_requests "
     "sa_etm_allow_untrusted_guidinfo_rec sa_etm_allow_guidinfo_rec_by_vf sa_etm_max_num_mcgs "
     "sa_etm_max_num_srvcs sa_etm_max_num_event_subs cc_key_lease_period cc_key_protect_bit "
     "vs_key_lease_period vs_key_ci_protect_bits vs_max_outstanding_mads n2n_key_lease_period "
     "n2n_key_protect_bit n2n_max_outstanding_mads key_mgr_seed"},
    {Support::kMeaningless, "ibsmd keeps P_Key indexes, LIDs and earlier M_Keys by itself",
     "keep_pkey_indexes honor_guid2lid_file m_key_lookup fsync_high_avail_files sm_db_dump"},
    {Support::kMeaningless, "ibsmd repairs and balances routes by itself, and joins all switches",
     "enhanced_missing_routes "
     "use_ucast_cache connect_roots calculate_missing_routes port_profile_switch_nodes port_shifting "
     "scatter_ports guid_routing_order_no_scatter use_scatter_for_switch_lid quasi_ftree_indexing "
     "max_reverse_hops do_mesh_analysis nue_include_switches max_cas_on_spine find_roots_color_algorithm "
     "offsweep_balancing_enabled offsweep_balancing_window updn_lid_tracking_mode "
     "updn_lid_tracking_converge_routes updn_lid_tracking_prefer_total_routes "
     "improved_lmc_path_distribution enable_inc_mc_routing multicast_optimization "
     "enable_queries_during_routing"},
    {Support::kMeaningless, "ibsmd has its own threads, queues and pacing",
     "rediscovery_max_link_penalty rediscovery_link_penalty_step rediscovery_max_node_penalty "
     "rediscovery_node_penalty_step light_sweep_spst "
     "single_thread smp_threads gmp_threads gmp_traps_threads_num routing_threads_num max_threads_per_core "
     "max_wire_smps2 max_smps_timeout long_transaction_timeout max_msg_fifo_timeout max_msg_fifo_len "
     "max_sa_reports_queued max_sa_reports_on_wire max_seq_redisc max_alt_dr_path_retries "
     "force_heavy_sweep_window sweep_every_hup_signal"},
    {Support::kMeaningless, "ibsmd chooses how to read and write each device",
     "use_optimized_slvl use_optimized_port_mask_slvl get_mft_tables validate_smps "
     "suppress_sl2vl_mad_status_errors exit_on_fatal mepi_cache_enabled"},
    {Support::kMeaningless, "ibsmd has one log, which it appends to, and writes dumps on request",
     "log_num_backlogs "
     "force_log_flush log_prefix syslog_log_flags per_module_logging_file verbose_bypass_policy_file "
     "dump_files_dir ftree_ca_order_dump_file subnet_lst_file osm_stats_interval osm_stats_dump_limit "
     "osm_stats_dump_per_sm_port osm_perflog_dump_limit enable_performance_logging "
     "activity_report_subjects enable_crashd suppress_mc_pkey_traps"},
    {Support::kMeaningless, "torus-2QoS needs no description of the torus here",
     "torus_config"},
    {Support::kMeaningless, "it only tunes a feature that is unsupported",
     "console_port event_plugin_options perfmgr_redir "
     "perfmgr_max_outstanding_queries perfmgr_rm_nodes perfmgr_log_errors "
     "perfmgr_query_cpi perfmgr_xmit_wait_threshold ppcc_algo_dir fast_recovery_conf_file ar_sl_mask "
     "ar_tree_asymmetric_flow ar_transport_mask enable_ar_by_device_cap "
     "cache_ar_group_id pfrn_sl pfrn_mask_clear_timeout pfrn_mask_force_clear_timeout "
     "hbf_sl_mask hbf_hash_type hbf_seed_type hbf_seed hbf_hash_fields hbf_weights "
     "dfp_find_roots_color_algorithm dfp_max_cas_on_spine dfp_down_up_turns_mode "
     "rtr_pr_flow_label rtr_pr_tclass rtr_pr_sl rtr_pr_mtu rtr_pr_rate rtr_selection_function "
     "rtr_selection_seed rtr_selection_algo_parameters virt_max_ports_in_process virt_default_hop_limit "
     "enable_virt_rec_ext aguid_inout_notice aguid_default_hop_limit "
     "enhanced_qos_vport0_unlimit_default_rl max_topologies_per_sw auto_join_hca_wo_topo "
     "mlnx_enhanced_link_enable hm_num_reboots hm_num_no_resp_sweeps hm_num_no_resp_sweeps_window "
     "hm_num_traps hm_num_traps_period_secs hm_num_set_err_sweeps hm_num_set_err_sweeps_window "
     "hm_num_flapping_sweeps hm_num_flapping_sweeps_window hm_num_illegal hm_reboots_period_secs "
     "hm_ca_manual_action hm_sw_manual_action"},
    {Support::kUnsupported, "SHARP's formats are not public, so collectives may fall back to the hosts",
     "sharp_enabled=0|1"},
    {Support::kUnsupported, "adaptive routing's formats are not public, so routes are static",
     "ar_mode=0|3 shield_mode=0|3 adv_routing_engine=auto|none"},
    {Support::kUnsupported, "the formats of NVIDIA's own congestion control are not public; congestion_control sets up the standard one",
     "mlnx_congestion_control=0 congestion_control_policy_file=(null)"},
    {Support::kUnsupported, "it needs NVIDIA's own attributes, whose use is not public",
     "fast_recovery_enabled=0|1 enhanced_qos_policy_file=(null) rtr_aguid_enable=0 "
     "device_configuration_file=(null) adaptive_timeout_sl_mask=0xffff "
     "additional_gi_supporting_devices=(null) additional_mepi_force_devices=(null) "
     "disable_default_gi_support=false support_mlnx_enhanced_link=false"},
    {Support::kUnsupported, "those switches will carry traffic until you run ibsmctl drain, which does the same",
     "held_back_sw_file=(null)"},
    {Support::kUnsupported, "MulticastFDBTop is set where a switch offers it, and paths get the MTU of their links; links.max_mtu lowers that",
     "use_mfttop=true enable_quirks=false"},
    {Support::kUnsupported, "dumps are written on request, by ibsmctl export opensm-dumps, events and bundle",
     "event_db_dump_file=(null) sa_db_dump_file=(null) virt_dump_file=(null) enable_subnet_lst=false "
     "dump_ar=false"},
    {Support::kUnsupported, "every port's counters are read, and ibsmctl top and the metrics show XmitWait",
     "perfmgr_ignore_cas=false perfmgr_xmit_wait_log=false"},
    {Support::kUnsupported, "the SA answers a query for all paths in slices, so it holds up no other",
     "sa_pr_full_world_queries_allowed=true"},
    {Support::kUnsupported, "the SA knows a requester by its LID, so a false SGID gains it nothing, except among one adapter's virtual ports",
     "sa_check_sgid_spoofing=false"},
    {Support::kUnsupported, "the log is rotated by size, so it need not be erased",
     "accum_log_file=true"},
    {Support::kUnsupported, "links between switches take the qos_swe tables, so write the values there",
     "qos_sw2sw_max_vls=0|15 qos_sw2sw_high_limit=-1 qos_sw2sw_vlarb_high=(null) qos_sw2sw_vlarb_low=(null) "
     "qos_sw2sw_sl2vl=(null)"},
    {Support::kUnsupported, "ibsmctl takes the place of the console",
     "console=off"},
    {Support::kUnsupported, "plugins are built on OpenSM's internals; use ibsmctl events --follow, the metrics or the API",
     "event_plugin_name=(null) plugin_name=(null) plugin_options=(null)"},
    {Support::kUnsupported, "two masters damage a fabric, so ibsmd always holds an election, at one priority and on one port; "
     "allowed_sm_guids limits it, and a standby covers a failed port",
     "ignore_other_sm=false master_sm_priority=0|15 master_sm_lid=0 "
     "enable_sm_port_failover=false allow_sm_port_reset=false standalone=1"},
    {Support::kUnsupported, "those modes debug OpenSM itself; use --log-level or --trace",
     "-d,--debug=1|2"},
    {Support::kUnsupported, "a trap causes only a few reads, and the audit reads all the rest; ibsmctl sweep does so at once",
     "force_heavy_sweep=false sweep_on_trap=true"},
    {Support::kUnsupported, "it steers another engine's search; ours weigh each cable by its rate, ibsmctl drain keeps routes off one, "
     "and the engine named file takes any tables",
     "port_prof_ignore_file=(null) hop_weights_file=(null) port_search_ordering_file=(null) "
     "dimn_ports_file=(null) lid_matrix_dump_file=(null) ids_guid_file=(null) avoid_throttled_links=false "
     "pgrp_policy_file=(null) topo_policy_file=(null) rch_policy_file=(null) "
     "pqft_structure=(null) dor_hyper_cube_mode=false routing_flags=0"},
    {Support::kUnsupported, "each link gets the VLs that both its ends have, up to max_op_vls, and routing starts at VL 0",
     "lash_start_vl=0 nue_max_num_vls=1 qos_max_vls=0|15 qos_ca_max_vls=0|15 qos_sw0_max_vls=0|15 "
     "qos_swe_max_vls=0|15 qos_rtr_max_vls=0|15 max_op_vls_ca=0 max_op_vls_sw=0 max_op_vls_rtr=0 "
     "enable_vl_packing=false"},
    {Support::kUnsupported, "a switch takes only management traffic, which one LID serves, and a router gets as many as a host",
     "lmc_esp0=false lids_per_rtr=0"},
    {Support::kUnsupported, "trees are rooted where they cannot deadlock, and joins are checked so that no member loses packets",
     "disable_multicast=false mc_primary_root_guid=0 mc_secondary_root_guid=0 mc_roots_file=(null) "
     "ipoib_mcgroup_creation_validation=true mcgroup_join_validation=true consolidate_ipv4_mask=0xffffffff"},
    {Support::kUnsupported, "set a group's values in its partition",
     "default_mcg_mtu=0 default_mcg_rate=0 override_create_mcg_sl=0xff"},
    {Support::kUnsupported, "registrations are always stored and mirrored, and are copied from an OpenSM that is master",
     "sa_db_file=(null) sa_db_dump=false load_inform_info_from_sadb=true|false"},
    {Support::kUnsupported, "hosts are always asked to register with a new master, which is how it learns what they still want",
     "no_clients_rereg=false client_rereg_mode=2 rereg_on_guid_migr=false"},
    {Support::kUnsupported, "each port is told only of rates that it understands; a QoS level's rate_limit lowers them",
     "use_original_extended_sa_rates_only=false max_rate_enum=63"},
    {Support::kUnsupported, "the SA has its own limits for each port, and drops the subscriptions of a port that has gone",
     "drop_event_subscriptions=false drop_subscr_on_report_fail=true|false reports=1 sa_rate_threshold=0"},
    {Support::kUnsupported, "the alias GUIDs that ibsmd makes up are unique, and a host may ask for any other",
     "sm_assigned_guid=0 sm_assign_guid_func=uniq_count"},
    {Support::kUnsupported, "ibsmd routes round a failing link and reports it, so no port need be shut down and turned on again by hand",
     "babbling_port_policy=false hm_unhealthy_ports_checks=true|false "
     "hm_ports_health_policy_file=(null) "
     "hm_ca_reboot_action=report|ignore hm_ca_unresponsive_action=report|ignore "
     "hm_ca_noisy_action=report|ignore hm_ca_seterr_action=report|ignore "
     "hm_ca_flapping_action=report|ignore hm_ca_illegal_action=report|ignore "
     "hm_sw_reboot_action=report|ignore hm_sw_unresponsive_action=report|ignore "
     "hm_sw_noisy_action=report|ignore hm_sw_seterr_action=report|ignore "
     "hm_sw_flapping_action=report|ignore hm_sw_illegal_action=report|ignore"},
    {Support::kUnsupported, "write links.fdr10 or links.max_mtu for the same effect",
     "support_mepi_speeds=true|false mepi_enabled_speeds=1 max_neighbor_mtu=0"},
    {Support::kUnsupported, "resetting a link ends its traffic, so a new speed waits until the link next trains; "
     "only a new MTU or number of VLs restarts a host's link",
     "port_speed_change_action=no_reset port_ext_speed_change_action=no_reset "
     "port_ext_speed2_change_action=no_reset port_mepi_speed_change_action=no_reset "
     "port_mtu_change_action=logical|no_reset port_vl_change_action=logical|no_reset "
     "port_ame_bit_change_action=physical|no_reset"},
});

constexpr auto kOpenSmFlags = std::to_array<OpenSmFlag>({
    {"-a,--root_guid_file", "root_guid_file"},
    {"-P,--Pconfig", "partition_config_file"},
    {"-Y,--qos_policy_file", "qos_policy_file"},
    {"-N,--no_part_enforce", "no_partition_enforcement", "true"},
    {"-D,--D", "log_flags"},
    {"-v,--verbose", "log_flags", "0x07"},
    {"-V,--V", "log_flags", "0xff"},
    {"-d,--debug", "-d,--debug"},
    {"-z,--connect_roots", "connect_roots", "true"},
    {"-A,--ucast_cache", "use_ucast_cache", "true"},
    {"-M,--lid_matrix_file", "lid_matrix_dump_file"},
    {"-S,--sadb_file", "sa_db_file"},
    {"-u,--cn_guid_file", "cn_guid_file"},
    {"-G,--io_guid_file", "io_guid_file"},
    {"-H,--max_reverse_hops", "max_reverse_hops"},
    {"-m,--ids_guid_file", "ids_guid_file"},
    {"-X,--guid_routing_order_file", "guid_routing_order_file"},
    {"-q,--console", "console"},
    {"-C,--console-port", "console_port"},
    {"-i,--ignore_guids,--ignore-guids", "port_prof_ignore_file"},
    {"-w,--hop_weights_file", "hop_weights_file"},
    {"-O,--port_search_ordering_file", "port_search_ordering_file"},
    {"--dimn_ports_file", "dimn_ports_file"},
    {"-x,--honor_guid2lid", "honor_guid2lid_file", "true"},
    {"-L,--log_limit", "log_max_size"},
    {"-e,--erase_log_file", "accum_log_file", "false"},
    {"-y,--stay_on_fatal", "exit_on_fatal", "false"},
    {"-I,--inactive", "sm_inactive", "true"},
    {"--do_mesh_analysis", "do_mesh_analysis", "true"},
    {"--lash_start_vl", "lash_start_vl"},
    {"--nue_max_num_vls", "nue_max_num_vls"},
    {"--port-shifting", "port_shifting", "true"},
    {"--scatter-ports", "scatter_ports"},
    {"--torus_config", "torus_config"},
    {"--dump_files_dir", "dump_files_dir"},
    {"--perfmgr", "perfmgr", "true"},
    {"--perfmgr_sweep_time_s", "perfmgr_sweep_time_s"},
    {"--prefix_routes_file", "prefix_routes_file"},
    {"--guid_routing_order_no_scatter", "guid_routing_order_no_scatter", "true"},
    {"--log_prefix", "log_prefix"},
});
// clang-format on

std::vector<ForeignOption> all_foreign_options() {
  std::vector<ForeignOption> all;
  for (const ForeignGroup& group : kForeignGroups) {
    for (const std::string_view option : split(group.options, " ")) {
      const auto [name, defaults] = cut(option, "=");
      all.push_back({name, defaults, group.support, group.note});
    }
  }
  return all;
}

}  // namespace

bool ForeignOption::is_default(std::string_view value) const {
  constexpr Number kAny{0, ~0ULL};
  const auto number = kAny.parse(value, Spelling::kOpenSm);
  return std::ranges::any_of(split(defaults, "|"), [&](std::string_view usual) {
    if (usual == "true" || usual == "false")
      return Boolean::parse(value, Spelling::kOpenSm) == (usual == "true");
    return lower_case(value) == usual || (number && number == kAny.parse(usual, Spelling::kOpenSm));
  });
}

std::span<const ForeignOption> foreign_options() {
  static const std::vector<ForeignOption> rows = all_foreign_options();
  return rows;
}

std::span<const OpenSmFlag> opensm_flags() { return kOpenSmFlags; }

}  // namespace ibsmd::config
