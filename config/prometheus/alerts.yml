# Alert rules for Lockonce's locks. See docs/operations.md.
groups:
  - name: lockonce
    rules:
      - alert: LockonceLockLost
        expr: sum by (job, name) (increase(lockonce_lock_losses_total[5m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} lost lock {{ $labels.name }} while it worked"
          description: The log line "was lost" has the key and the reason. Check what that work left behind.

      - alert: LockonceSlowWaits
        expr: >
          sum by (job, name) (rate(lockonce_lock_wait_seconds_sum{name!="lockonce-leader"}[5m]))
          / sum by (job, name) (rate(lockonce_lock_wait_seconds_count[5m])) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }} waits over a second on average for lock {{ $labels.name }}"
          description: The locks endpoint shows who holds the keys, and since when.

      - alert: LockonceRenewalsFailing
        expr: sum by (job, backend) (rate(lockonce_lock_renewals_total{outcome="failed"}[1m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }} cannot renew its locks on {{ $labels.backend }}"
          description: They will be lost unless the store answers before their leases end.

      # Raise the limit for long jobs, and leave out other locks that are meant to be kept.
      - alert: LockonceLockHeldLong
        expr: max by (job, name) (lockonce_lock_oldest_hold_seconds{name!="lockonce-leader"}) > 600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }} has held lock {{ $labels.name }} for over 10 minutes"
          description: Its work may be stuck, and renewal keeps the lock. The locks endpoint shows the key and the host.

      - alert: LockonceNoLeader
        expr: max by (role) (lockonce_leader) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Nobody has led role {{ $labels.role }} for 2 minutes"
          description: The store may be down, or the last leader's work may not have stopped. See the locks endpoint.

      # All instances report the same calls. A retry finishes most of them by itself, so only old ones count.
      - alert: LockonceUnknownOutcome
        expr: max by (job) (lockonce_idempotent_oldest_unknown_seconds) > 900
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} has a call whose outcome has been unknown for over 15 minutes"
          description: Money may have moved. The endpoint idempotency/unknown lists such calls, and resolves them.
