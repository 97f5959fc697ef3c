# Alerts for hosts on which "checkride monitor" is set, scraped under the job name "checkride".
groups:
  - name: checkride
    rules:
      - alert: CheckrideWorkerAway
        expr: up{job="checkride"} == 0 or checkride_temporal_up == 0
        for: 2m
        annotations:
          summary: No job on {{ $labels.instance }} is moving. Run "checkride doctor" there.
      - alert: CheckrideJobBlocked
        expr: checkride_jobs{phase="blocked"} > 0
        for: 15m
        annotations:
          summary: A job on {{ $labels.instance }} waits for a person. "checkride jobs" names it.
      - alert: CheckrideDiskLow
        expr: checkride_home_free_bytes < 2 * 1024 ^ 3
        annotations:
          summary: The disk of {{ $labels.instance }} is nearly full. See "checkride retention".
      - alert: CheckrideReplicaBehind
        expr: checkride_replica_delay_seconds > 900
        annotations:
          summary: Evidence on {{ $labels.instance }} is not reaching the replica. "checkride replicate" says why.
