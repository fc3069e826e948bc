# Alert rules for a scrape job named reconctl. Figures that every server reads from the database are taken once, with max.
groups:
  - name: reconctl-books
    rules:
      # A day ends at 00:00, and the next is due by the default deadline of 12:00, 36 hours later.
      - alert: ReconctlRunOverdue
        expr: time() - (max by (account) (reconctl_run_last_day_end_timestamp_seconds) > 0) > 36 * 3600
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Yesterday is not reconciled for {{ $labels.account }}. See `reconctl runs list`."
      - alert: ReconctlRunNeverHappened
        expr: max by (account) (reconctl_run_last_finished_timestamp_seconds) == 0
        for: 36h
        labels: {severity: critical}
        annotations:
          summary: "No run has ever checked {{ $labels.account }}. See `reconctl runs list`."
      - alert: ReconctlHourlyAuditOverdue
        expr: time() - max by (subject) (reconctl_audit_last_finished_timestamp_seconds{scope="changed"}) > 2 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The hourly audit of {{ $labels.subject }} has not finished for two hours. See the servers' logs."
      - alert: ReconctlNightlyAuditOverdue
        expr: time() - max by (subject) (reconctl_audit_last_finished_timestamp_seconds{scope="all"}) > 26 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The nightly audit of {{ $labels.subject }} has not finished for over a day. See the servers' logs."
      - alert: ReconctlBrakeEngaged
        expr: max by (account) (reconctl_brake_engaged) == 1
        labels: {severity: critical}
        annotations:
          summary: "Repairs and automatic refunds are stopped for {{ $labels.account }}. See `reconctl brake status`."
      - alert: ReconctlHighTicketWaiting
        expr: max(reconctl_oldest_open_ticket_seconds{severity="high"}) > 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: "A high-severity ticket has been open for over a day. See `reconctl tickets list`."

  - name: reconctl-service
    rules:
      - alert: ReconctlDown
        expr: absent(up{job="reconctl"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No server answers, so nothing is sold, closed, refunded or reconciled."
      - alert: ReconctlRequestsFailing
        expr: sum(rate(reconctl_http_requests_total{status=~"5.."}[5m])) / sum(rate(reconctl_http_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 5% of requests fail or are shed. Check the database and the load."
      - alert: ReconctlNoticesFailing
        expr: sum(rate(reconctl_http_requests_total{route="POST /hooks/{account}", status!~"2.."}[10m])) / sum(rate(reconctl_http_requests_total{route="POST /hooks/{account}"}[10m])) > 0.25
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Over a quarter of the channels' notices are not acknowledged. Check the keys and the clock with `reconctl doctor`."
      - alert: ReconctlChannelFailing
        expr: sum by (account) (rate(reconctl_channel_calls_total{result=~"error|rejected"}[10m])) / sum by (account) (rate(reconctl_channel_calls_total[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the calls to {{ $labels.account }} fail."
      - alert: ReconctlJobsFailing
        expr: sum by (kind) (rate(reconctl_jobs_total{result="error"}[10m])) / sum by (kind) (rate(reconctl_jobs_total[10m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Most {{ $labels.kind }} jobs fail. See the servers' logs."
      - alert: ReconctlEventsUndelivered
        expr: max(reconctl_oldest_undelivered_event_seconds) > 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The shop has not taken an event for over ten minutes. Check events.url, then run `reconctl events resend`."
      - alert: ReconctlRefundPending
        expr: max by (account) (reconctl_oldest_pending_refund_seconds) > 4 * 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: "A refund on {{ $labels.account }} has not ended in four days. See `reconctl tickets list`."
      - alert: ReconctlConnectionsShort
        expr: rate(reconctl_database_wait_seconds_total[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Work on {{ $labels.instance }} is always waiting for a connection. Check the database, or raise database_connections."
      - alert: ReconctlRedisDown
        expr: reconctl_redis_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis, so PostgreSQL takes the whole load of a sale."
