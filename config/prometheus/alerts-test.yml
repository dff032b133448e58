# Sample series for alerts.yml. Run by scripts/check-alerts.
rule_files:
  - alerts.yml

tests:
  - name: a loss fires at once, and clears after five minutes
    interval: 1m
    input_series:
      - series: lockonce_lock_losses_total{job="shop", name="stock", backend="redis"}
        values: 0 0 1x10
    alert_rule_test:
      - {eval_time: 1m, alertname: LockonceLockLost}
      - eval_time: 2m
        alertname: LockonceLockLost
        exp_alerts:
          - exp_labels: {severity: critical, job: shop, name: stock}
            exp_annotations:
              summary: shop lost lock stock while it worked
              description: The log line "was lost" has the key and the reason. Check what that work left behind.
      - {eval_time: 8m, alertname: LockonceLockLost}

  - name: only waits that stay slow fire
    interval: 1m
    input_series:
      - series: lockonce_lock_wait_seconds_sum{job="shop", name="slow", backend="redis"}
        values: 0+20x10
      - series: lockonce_lock_wait_seconds_count{job="shop", name="slow", backend="redis"}
        values: 0+10x10
      - series: lockonce_lock_wait_seconds_sum{job="shop", name="quick", backend="redis"}
        values: 0+5x10
      - series: lockonce_lock_wait_seconds_count{job="shop", name="quick", backend="redis"}
        values: 0+10x10
    alert_rule_test:
      - {eval_time: 3m, alertname: LockonceSlowWaits}
      - eval_time: 8m
        alertname: LockonceSlowWaits
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, name: slow}
            exp_annotations:
              summary: shop waits over a second on average for lock slow
              description: The locks endpoint shows who holds the keys, and since when.

  - name: only failed renewals fire
    interval: 15s
    input_series:
      - series: lockonce_lock_renewals_total{job="shop", backend="redis", outcome="failed"}
        values: 0x8 1+1x8
      - series: lockonce_lock_renewals_total{job="shop", backend="jdbc", outcome="extended"}
        values: 0+1x16
    alert_rule_test:
      - {eval_time: 1m, alertname: LockonceRenewalsFailing}
      - eval_time: 3m
        alertname: LockonceRenewalsFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, backend: redis}
            exp_annotations:
              summary: shop cannot renew its locks on redis
              description: They will be lost unless the store answers before their leases end.

  - name: one long hold fires until its release, and holds on several instances do not add up
    interval: 1m
    input_series:
      - series: lockonce_lock_oldest_hold_seconds{job="shop", instance="a", name="report", backend="redis"}
        values: 0+60x12 0x3
      - series: lockonce_lock_oldest_hold_seconds{job="shop", instance="b", name="report", backend="redis"}
        values: 400x16
    alert_rule_test:
      - {eval_time: 10m, alertname: LockonceLockHeldLong}
      - eval_time: 11m
        alertname: LockonceLockHeldLong
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, name: report}
            exp_annotations:
              summary: shop has held lock report for over 10 minutes
              description: Its work may be stuck, and renewal keeps the lock. The locks endpoint shows the key and the host.
      - {eval_time: 14m, alertname: LockonceLockHeldLong}

  - name: an unknown outcome fires once it is old, while an instance that cannot ask its store hides nothing
    interval: 1m
    input_series:
      - series: lockonce_idempotent_oldest_unknown_seconds{job="shop", instance="a"}
        values: 0+60x17 0x3
      - series: lockonce_idempotent_oldest_unknown_seconds{job="shop", instance="b"}
        values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN
    alert_rule_test:
      - {eval_time: 15m, alertname: LockonceUnknownOutcome}
      - eval_time: 16m
        alertname: LockonceUnknownOutcome
        exp_alerts:
          - exp_labels: {severity: critical, job: shop}
            exp_annotations:
              summary: shop has a call whose outcome has been unknown for over 15 minutes
              description: Money may have moved. The endpoint idempotency/unknown lists such calls, and resolves them.
      - {eval_time: 19m, alertname: LockonceUnknownOutcome}

  - name: a role fires only if no instance leads it, and a leader's lock may be held for ever
    interval: 1m
    input_series:
      - series: lockonce_leader{job="shop", instance="a", role="billing"}
        values: 1x12 0x5
      - series: lockonce_leader{job="shop", instance="b", role="billing"}
        values: 0x18
      - series: lockonce_lock_oldest_hold_seconds{job="shop", name="lockonce-leader", backend="redis"}
        values: 0+60x12
    alert_rule_test:
      - {eval_time: 12m, alertname: LockonceLockHeldLong}
      - {eval_time: 14m, alertname: LockonceNoLeader}
      - eval_time: 15m
        alertname: LockonceNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, role: billing}
            exp_annotations:
              summary: Nobody has led role billing for 2 minutes
              description: The store may be down, or the last leader's work may not have stopped. See the locks endpoint.
