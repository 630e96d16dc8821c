groups:
  - name: watchdesk
    rules:
      - alert: WatchdeskUnreachable
        expr: up{job="watchdesk"} == 0
        for: 1m
        annotations: {summary: "The web server or its database does not answer."}
      - alert: WatchdeskWorkerDown
        expr: watchdesk_worker_up == 0
        for: 1m
        annotations: {summary: "No worker is running for {{ $labels.lane }}."}
      - alert: WatchdeskWorkerStalled
        expr: watchdesk_worker_stalled == 1
        for: 1m
        annotations: {summary: "The {{ $labels.lane }} worker is stuck, or far behind."}
      - alert: WatchdeskLagging
        expr: watchdesk_lag_seconds > 600
        for: 5m
        annotations: {summary: "Work has waited ten minutes for {{ $labels.stage }}."}
      - alert: WatchdeskTrailUnsealed
        expr: watchdesk_lag_seconds{stage="sealing"} > 10
        for: 1m
        annotations: {summary: "Entries are not being sealed."}
      - alert: WatchdeskDeadlinesOverdue
        expr: watchdesk_lag_seconds{stage=~".*_deadlines"} > 30
        for: 1m
        annotations: {summary: "Deadlines have passed, and nothing was escalated."}
      - alert: WatchdeskDeadLetters
        expr: watchdesk_dead_letters > 0
        for: 15m
        annotations: {summary: "Dead letters ({{ $labels.kind }}) wait for a person."}
      - alert: WatchdeskOutcomeUnknown
        expr: watchdesk_proposals{state="unknown"} > 0
        for: 15m
        annotations: {summary: "Someone must check whether an action took effect."}
