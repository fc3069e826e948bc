# For `promtool test rules`. Its clock starts at zero.
rule_files: [../../../docs/prometheus-alerts.yml]
evaluation_interval: 5m
tests:
  - name: one account's runs stop, and another's never start
    interval: 5m
    input_series:
      - {series: 'reconctl_run_last_day_end_timestamp_seconds{account="wx"}', values: 1x500}
      - {series: 'reconctl_run_last_finished_timestamp_seconds{account="wx"}', values: 1x500}
      - {series: 'reconctl_run_last_day_end_timestamp_seconds{account="ali"}', values: 0x500}
      - {series: 'reconctl_run_last_finished_timestamp_seconds{account="ali"}', values: 0x500}
    alert_rule_test:
      - {eval_time: 35h, alertname: ReconctlRunOverdue}
      - {eval_time: 35h, alertname: ReconctlRunNeverHappened}
      - eval_time: 37h
        alertname: ReconctlRunOverdue
        exp_alerts:
          - exp_labels: {severity: critical, account: wx}
            exp_annotations: {summary: "Yesterday is not reconciled for wx. See `reconctl runs list`."}
      - eval_time: 37h
        alertname: ReconctlRunNeverHappened
        exp_alerts:
          - exp_labels: {severity: critical, account: ali}
            exp_annotations: {summary: "No run has ever checked ali. See `reconctl runs list`."}
  - name: the servers stop one by one
    interval: 5m
    input_series:
      - {series: 'up{job="reconctl", instance="a"}', values: 0x12}
      - {series: 'up{job="reconctl", instance="b"}', values: 1x5 0x6}
    alert_rule_test:
      - {eval_time: 20m, alertname: ReconctlDown}
      - eval_time: 50m
        alertname: ReconctlDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No server answers, so nothing is sold, closed, refunded or reconciled."}
  - name: the shop stops taking events
    interval: 5m
    input_series:
      - {series: reconctl_oldest_undelivered_event_seconds, values: 0+300x6}
    alert_rule_test:
      - {eval_time: 10m, alertname: ReconctlEventsUndelivered}
      - eval_time: 25m
        alertname: ReconctlEventsUndelivered
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The shop has not taken an event for over ten minutes. Check events.url, then run `reconctl events resend`."}
