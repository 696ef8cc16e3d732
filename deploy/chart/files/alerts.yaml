groups:
  - name: troupe
    rules:
      - alert: TroupeHasNoLeader
        expr: absent(leader_election_master_status{job="troupe"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No troupe holds the Lease, so none of its pods is scheduled."}
      - alert: TroupeHasNoStandby
        expr: count(leader_election_master_status{job="troupe"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Only one troupe runs, so its failure would stop scheduling."}
      - alert: TroupeIsStalled
        expr: >-
          sum(scheduler_pending_pods{job="troupe", queue="active"}) > 0
          unless sum(rate(scheduler_schedule_attempts_total{job="troupe"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "Pods are in line, and none is tried. Binds may be going unanswered."}
      - alert: TroupeAttemptsFail
        expr: sum(rate(scheduler_schedule_attempts_total{job="troupe", result="error"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Attempts keep ending in errors. The pods' conditions name the cause."}
      - alert: TroupeDropsEvents
        expr: sum(increase(troupe_events_dropped_total{job="troupe"}[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Events come faster than the API server or the rate limit takes them."}
      - alert: TroupeRefusedAConfig
        expr: sum(increase(troupe_config_reloads_refused_total{job="troupe", source!="api"}[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: "A changed config is invalid, so the old one is in force. The log names the field."}
