# Example alert rules. They take each Prometheus job to be the subnet managers of one subnet.
# If another SM is master and ibsmd only observes, leave out IbsmdNoMaster: IbsmdProblems reports a missing master.
groups:
  - name: ibsmd
    rules:
      - alert: IbsmdNoMaster
        expr: sum by (job) (ibsmd_role{role="master"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No ibsmd is master of {{ $labels.job }}
      - alert: IbsmdSeveralMasters
        expr: sum by (job) (ibsmd_role{role="master"}) > 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The fabric {{ $labels.job }} is split, or its managers disagree on keys.sm_key
      - alert: IbsmdDown
        expr: up == 0 and on (job, instance) last_over_time(ibsmd_build_info[1d])
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: ibsmd on {{ $labels.instance }} does not answer
      - alert: IbsmdNoStandby
        expr: ibsmd_other_managers == 0 unless on (job, instance) ibsmd_observer == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No subnet manager could take over from {{ $labels.instance }}
      - alert: IbsmdProblems
        expr: ibsmd_problems > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Something needs attention; run ibsmctl problems on {{ $labels.instance }}
      - alert: IbsmdSubnetDegraded
        expr: ibsmd_subnet_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The subnet is degraded; run ibsmctl problems on {{ $labels.instance }}
      - alert: IbsmdSwitchLost
        expr: ibsmd_missing_switches > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A switch is missing; run ibsmctl cabling check on {{ $labels.instance }}
          description: If it was removed on purpose, run ibsmctl cabling accept.
      - alert: IbsmdLinkMissing
        expr: ibsmd_missing_links > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A cable between switches is missing; run ibsmctl cabling check on {{ $labels.instance }}
          description: If it was removed on purpose, run ibsmctl cabling accept.
      - alert: IbsmdMiscabled
        expr: ibsmd_miscabled_links > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A cable is in the wrong place; run ibsmctl cabling check on {{ $labels.instance }}
          description: If it was moved on purpose, run ibsmctl cabling accept, or change the cabling plan.
      # This needs metrics.per_port. The window must hold two rounds of reading the counters.
      - alert: IbsmdPortCongested
        expr: count by (job, instance) (rate(ibsmd_port_transmit_wait_ticks_total[15m]) >= 1e6)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Ports are congested ({{ $value }}); run ibsmctl top on {{ $labels.instance }}
      - alert: IbsmdBadCable
        expr: ibsmd_link_problem_info
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The link {{ $labels.end }} - {{ $labels.other_end }} is {{ $labels.kind }}
      - alert: IbsmdSaSlow
        expr: histogram_quantile(0.99, rate(ibsmd_sa_request_duration_seconds_bucket[5m])) > 0.3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Hosts wait long for the subnet administrator on {{ $labels.instance }}
      - alert: IbsmdSaOverloaded
        expr: rate(ibsmd_sa_dropped_requests_total{reason="overload"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A host floods the subnet administrator; the log on {{ $labels.instance }} names it
      - alert: IbsmdStateNotStored
        expr: ibsmd_state_write_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: ibsmd on {{ $labels.instance }} cannot write its state; check the disk
      - alert: IbsmdLogLinesDropped
        expr: increase(ibsmd_log_dropped_lines_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: ibsmd on {{ $labels.instance }} drops log lines; check where its log goes
