# A feed may bring one incident a day, so no alert fires on silence, and every share needs a minimum count.
# Shares are checked over an hour for busy feeds, and over two weeks for slow ones.
groups:
  - name: risktag
    rules:
      - alert: RisktagDown
        # Each part is one way to be down. The last two see a crash loop, whose ready moments reset the others.
        expr: |
          # A job that had workers in the last week has no ready one, or none at all.
          (max by (job) (last_over_time(risktag_ready[1w])) unless max by (job) (risktag_ready) == 1)
          # No worker has ever answered: of a job named for risktag, or of any job.
          or max by (job) (up{job=~".*risktag.*", job!~".*web.*"}) == 0
          or (absent(risktag_ready) unless on () last_over_time(risktag_ready[1w]))
          # Every worker keeps restarting.
          or min by (job) (changes(process_start_time_seconds[15m]) and last_over_time(risktag_ready[15m])) >= 3
          # The job keeps losing its last ready worker, and has none for over a quarter of the time.
          or (
            resets((max by (job) (risktag_ready) or 0 * max by (job) (last_over_time(risktag_ready[20m])))[20m:15s]) >= 3
            and count_over_time((max by (job) (risktag_ready) == 1)[20m:15s]) < 60
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is ready.
          runbook: docs/operations.md#risktagdown

      - alert: RisktagStalled
        # Looks back, because a liveness probe restarts a stalled worker and so clears the gauge for a while.
        expr: max by (job) (max_over_time(risktag_stalled[3m])) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A worker has records waiting and makes no progress.
          runbook: docs/operations.md#risktagstalled

      - alert: RisktagRecordsLost
        # A worker usually finds the loss as it starts, so a new series counts as well as a rise.
        expr: |
          sum by (job) (increase(risktag_records_lost_total[1h])) > 0
          or sum by (job) (risktag_records_lost_total unless last_over_time(risktag_records_lost_total[1d] offset 1h)) > 0
        labels: {severity: critical}
        annotations:
          summary: Kafka deleted records before any worker had read them.
          runbook: docs/operations.md#risktagrecordslost

      - alert: RisktagLag
        expr: sum by (job) (max by (job, topic, partition) (risktag_consumer_lag_records)) > 1000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than 1,000 records have been waiting for 15 minutes.
          runbook: docs/operations.md#risktaglag

      - alert: RisktagDeadLetters
        expr: |
          sum by (job) (increase(risktag_dead_letters_total[1h]))
            > clamp_min(0.01 * sum by (job) (increase(risktag_records_total[1h])), 10)
          or sum by (job) (increase(risktag_dead_letters_total[2w]))
            > clamp_min(0.2 * sum by (job) (increase(risktag_records_total[2w])), 2.5)
        labels: {severity: warning}
        annotations:
          summary: Many records are going to the dead-letter topic.
          runbook: docs/operations.md#risktagdeadletters

      - alert: RisktagAbstention
        expr: |
          sum by (job) (increase(risktag_results_total{status="abstained"}[1h]))
            > clamp_min(0.3 * sum by (job) (increase(risktag_results_total[1h])), 30)
          or sum by (job) (increase(risktag_results_total{status="abstained"}[2w]))
            > clamp_min(0.5 * sum by (job) (increase(risktag_results_total[2w])), 6.5)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The model gives no category to many incidents.
          runbook: docs/operations.md#risktagabstention

      - alert: RisktagCategoryDrift
        expr: min by (job) (risktag_drift_mix_distance_ratio and risktag_drift_window_incidents >= 200) > 0.3
        for: 1h
        labels: {severity: info}
        annotations:
          summary: The recent mix of categories is far from the one at build time.
          runbook: docs/operations.md#risktagcategorydrift

      - alert: RisktagVocabularyDrift
        expr: min by (job) (risktag_drift_unknown_words_ratio and risktag_drift_window_incidents >= 20) > 0.25
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Over a quarter of recent words are new to the model.
          runbook: docs/operations.md#risktagvocabularydrift

      - alert: RisktagModelRefused
        expr: sum by (job) (increase(risktag_model_load_failures_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: A worker refused a new model and still uses the old one.
          runbook: docs/operations.md#risktagmodelrefused

      - alert: RisktagOpinionsLate
        expr: max by (job) (max_over_time(risktag_opinion_wait_seconds[3m])) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A doubtful result has waited over 15 minutes for the language model.
          runbook: docs/operations.md#risktagopinionslate

      - alert: RisktagOpinionsUnusable
        expr: |
          sum by (job) (increase(risktag_opinions_total{outcome=~"unusable|text_expired"}[1d]))
            > clamp_min(0.2 * sum by (job) (increase(risktag_opinions_total[1d])), 4.5)
        labels: {severity: warning}
        annotations:
          summary: Many doubtful results end with no opinion.
          runbook: docs/operations.md#risktagopinionsunusable
