apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: gitsync
  namespace: gitsync
  labels:
    app.kubernetes.io/name: gitsync
spec:
  groups:
    # max_over_time bridges the moments when a cron pod has the Lease and the result is "busy".
    - name: gitsync-loop
      rules:
        - alert: GitsyncFailing
          expr: max by (namespace, job) (max_over_time(gitsync_result{result="failed"}[3m])) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Passes have failed for 10 minutes.
            description: Changes in Git may not be reaching the cluster. `gitsync status` shows the error.

        - alert: GitsyncHeld
          expr: max by (namespace, job, cluster) (max_over_time(gitsync_cluster_result{result="held"}[3m])) == 1
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Changes for {{ $labels.cluster }} are held until a person acts.
            description: Run `gitsync status` to see what for.

        - alert: GitsyncPoolFailed
          expr: max by (namespace, job, cluster, phase) (gitsync_pools{phase=~"degraded|timed-out"}) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A pool in {{ $labels.cluster }} is {{ $labels.phase }} after a change.
            description: Run `gitsync status` to see which.

        # A pause lasts minutes, unless something was not rendered or the window has closed.
        - alert: GitsyncPoolPaused
          expr: max by (namespace, job, cluster) (gitsync_paused_pools) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: gitsync has held a pool in {{ $labels.cluster }} paused for an hour.
            description: A paused pool takes no new machine config and no upgrade. Run `gitsync status` to see what it waits for.

        # The second half is for a surprise in a pod's first pass, whose series never was at 0.
        - alert: GitsyncSurprise
          expr: |
            max by (namespace, job, cluster) (
              increase(gitsync_surprises_total[1h]) > 0
              or (gitsync_surprises_total > 0 unless gitsync_surprises_total offset 1h)
            )
          labels: {severity: warning}
          annotations:
            summary: Nodes in {{ $labels.cluster }} are rolling after a change that promised no disruption.
            description: Later waves are held. Run `gitsync report` to see what was written and what was seen.

        - alert: GitsyncSuspended
          expr: max by (namespace, job, cluster) (max_over_time(gitsync_cluster_result{result="suspended"}[3m])) == 1
          for: 24h
          labels: {severity: info}
          annotations:
            summary: Syncing {{ $labels.cluster }} has been suspended for a day.
            description: Run `gitsync status` for the reason, and `gitsync resume` when it no longer holds.

        # The timestamp is 0 in a new pod, so `for` must outlast a first pass.
        - alert: GitsyncStale
          expr: time() - max by (namespace, job) (gitsync_last_success_timestamp_seconds) > 1800
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: No pass has succeeded for a long time.
            description: Passes fail, hang, or always find the Lease taken. See `gitsync status` and the pod's log.

    # From kube-state-metrics, since a pod that is not running reports nothing.
    - name: gitsync-pods
      rules:
        - alert: GitsyncDown
          expr: kube_deployment_status_replicas_available{namespace="gitsync", deployment="gitsync"} == 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: The gitsync loop is not running.
            description: The pod's termination message says why it stopped.

        - alert: GitsyncCronStale
          expr: |
            time() - max by (namespace, cronjob) (kube_cronjob_status_last_successful_time{namespace="gitsync"})
            > 1800
          labels: {severity: critical}
          annotations:
            summary: CronJob {{ $labels.cronjob }} has not succeeded for 30 minutes.
            description: The last pod's termination message says why it failed.

        # Not by kube_cronjob_created, which OpenShift's kube-state-metrics does not export.
        - alert: GitsyncCronStale
          expr: |
            max by (namespace, cronjob) (kube_cronjob_info{namespace="gitsync"})
            unless on (namespace, cronjob) kube_cronjob_status_last_successful_time
          for: 30m
          labels: {severity: critical, succeeded: never}
          annotations:
            summary: CronJob {{ $labels.cronjob }} has never succeeded.
            description: The last pod's termination message says why it failed.
