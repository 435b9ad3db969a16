# promtool test rules alerts.test.yaml
# Each case lists every alert that fires, so it also shows that the others do not.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a quiet feed with one bad record and one abstention is not an outage
    interval: 1m
    input_series:
      - &ready {series: 'risktag_ready{job="r"}', values: 1x120}
      - {series: 'risktag_stalled{job="r"}', values: 0x120}
      - {series: 'risktag_consumer_lag_records{job="r", partition="0"}', values: 0x50 1 0x68}
      - {series: 'risktag_records_total{job="r"}', values: 0x50 2x69}
      - {series: 'risktag_dead_letters_total{job="r"}', values: 0x50 1x69}
      - {series: 'risktag_results_total{job="r", status="abstained"}', values: 0x50 1x69}
      - {series: 'risktag_drift_window_incidents{job="r"}', values: 1x120}
      - {series: 'risktag_drift_mix_distance_ratio{job="r"}', values: 0.9x120}
      - {series: 'risktag_drift_unknown_words_ratio{job="r"}', values: 0.9x120}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 100m, exp_samples: []}

  - name: a busy feed with a few bad records and abstentions is healthy
    interval: 1m
    input_series:
      - *ready
      - {series: 'risktag_records_total{job="r"}', values: 0+1000x120}
      - {series: 'risktag_dead_letters_total{job="r"}', values: 0+5x120}
      - {series: 'risktag_results_total{job="r", status="labelled"}', values: 0+895x120}
      - {series: 'risktag_results_total{job="r", status="abstained"}', values: 0+100x120}
    promql_expr_test:
      - {expr: *firing, eval_time: 100m, exp_samples: []}

  - name: one ready worker is enough, and none is not
    interval: 1m
    input_series:
      - {series: 'risktag_ready{job="r", instance="a"}', values: 0x30}
      - {series: 'risktag_ready{job="r", instance="b"}', values: 1x10 0x19}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - {expr: *firing, eval_time: 20m, exp_samples: &down [{labels: '{alertname="RisktagDown"}', value: 1}]}
      - {expr: *firing, eval_time: 60m, exp_samples: *down} # By now neither can be scraped.

  - name: a job that vanishes is down, though another is up
    interval: 1m
    input_series:
      - *ready
      - {series: 'risktag_ready{job="other"}', values: 1x10 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - expr: &down_jobs count by (job) (ALERTS{alertname="RisktagDown", alertstate="firing"})
        eval_time: 100m
        exp_samples: [{labels: '{job="other"}', value: 1}]

  - name: a job that never came up is down, though another is up
    interval: 1m
    input_series:
      - *ready
      - {series: 'up{job="risktag-eu"}', values: 0x30}
      - {series: 'up{job="node"}', values: 0x30}
    promql_expr_test:
      - {expr: *down_jobs, eval_time: 10m, exp_samples: [{labels: '{job="risktag-eu"}', value: 1}]}

  - name: no worker at all is down
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: *down}

  - name: a crash loop is down, whether or not a scrape finds the worker gone
    interval: 1m
    input_series:
      - {series: 'risktag_ready{job="gaps"}', values: 1 stale _ 1 stale _ 1 stale _ 1 stale _ 1 stale _ 1 stale _ 1}
      - {series: 'risktag_ready{job="quick", instance="a"}', values: 1x20}
      - {series: 'process_start_time_seconds{job="quick", instance="a"}', values: 0+60x20}
    promql_expr_test:
      - expr: *down_jobs
        eval_time: 18m
        exp_samples: [{labels: '{job="gaps"}', value: 1}, {labels: '{job="quick"}', value: 1}]

  - name: a restart, a looping worker beside a sound one, and a loop of another program are not
    interval: 1m
    input_series:
      - {series: 'risktag_ready{job="restarted"}', values: 1x9 stale _ 0 0 1x20}
      - {series: 'process_start_time_seconds{job="restarted"}', values: 0x9 stale _ 700x22}
      - {series: 'risktag_ready{job="r", instance="a"}', values: 1x30}
      - {series: 'process_start_time_seconds{job="r", instance="a"}', values: 0x30}
      - {series: 'risktag_ready{job="r", instance="b"}', values: 0x30}
      - {series: 'process_start_time_seconds{job="r", instance="b"}', values: 0+60x30}
      - {series: 'process_start_time_seconds{job="node"}', values: 0+60x30}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}

  - name: lost records, found while running or before the first scrape, fire for an hour
    interval: 1m
    input_series:
      - *ready
      - {series: 'risktag_records_lost_total{job="running"}', values: 0x10 3x110}
      - {series: 'risktag_records_lost_total{job="starting"}', values: _x10 50x110}
      - {series: 'risktag_records_lost_total{job="r"}', values: 0x120}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="RisktagRecordsLost"}', value: 2}]}
      - {expr: *firing, eval_time: 100m, exp_samples: []}

  - name: a stall fires even though restarts keep clearing it, and one short stall does not
    interval: 1m
    input_series:
      - *ready
      - {series: 'risktag_stalled{job="r"}', values: 1 0x9 1 _ 0 1 _ 0 1 _ 0 1}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 18m, exp_samples: [{labels: '{alertname="RisktagStalled"}', value: 1}]}

  - name: lag adds up over partitions, and must last
    interval: 1m
    input_series:
      - *ready
      - {series: 'risktag_consumer_lag_records{job="r", instance="a", partition="0"}', values: 600x30}
      - {series: 'risktag_consumer_lag_records{job="r", instance="b", partition="1"}', values: 600x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="RisktagLag"}', value: 1}]}

  - name: dead letters on a busy feed
    interval: 1m
    input_series:
      - *ready
      - {series: 'risktag_records_total{job="r"}', values: 0+100x30}
      - {series: 'risktag_dead_letters_total{job="r"}', values: 0+5x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="RisktagDeadLetters"}', value: 1}]}

  - name: abstention on a busy feed
    interval: 1m
    input_series:
      - *ready
      - {series: 'risktag_results_total{job="r", status="labelled"}', values: 0+60x30}
      - {series: 'risktag_results_total{job="r", status="abstained"}', values: 0+40x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="RisktagAbstention"}', value: 1}]}

  - name: a slow feed whose every record is dead or abstains
    interval: 2h
    input_series:
      - {series: 'risktag_records_total{job="r"}', values: 0+2x10}
      - {series: 'risktag_dead_letters_total{job="r"}', values: 0+1x10}
      - {series: 'risktag_results_total{job="r", status="abstained"}', values: 0+1x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing", severity="warning"})
        eval_time: 20h
        exp_samples:
          - {labels: '{alertname="RisktagDeadLetters"}', value: 1}
          - {labels: '{alertname="RisktagAbstention"}', value: 1}

  - name: drift, where a worker that has seen too little has no say
    interval: 1m
    input_series:
      - *ready
      - {series: 'risktag_drift_window_incidents{job="r", instance="a"}', values: 1000x120}
      - {series: 'risktag_drift_mix_distance_ratio{job="r", instance="a"}', values: 0.4x120}
      - {series: 'risktag_drift_unknown_words_ratio{job="r", instance="a"}', values: 0.4x120}
      - {series: 'risktag_drift_window_incidents{job="r", instance="b"}', values: 0x120}
      - {series: 'risktag_drift_mix_distance_ratio{job="r", instance="b"}', values: 0x120}
      - {series: 'risktag_drift_unknown_words_ratio{job="r", instance="b"}', values: 0x120}
    promql_expr_test:
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="RisktagCategoryDrift"}', value: 1}
          - {labels: '{alertname="RisktagVocabularyDrift"}', value: 1}

  - name: a refused model
    interval: 1m
    input_series:
      - *ready
      - {series: 'risktag_model_load_failures_total{job="r"}', values: 0x5 1x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: [{labels: '{alertname="RisktagModelRefused"}', value: 1}]}

  - name: a language model that keeps up, then stops answering
    interval: 1m
    input_series:
      - *ready
      - {series: 'risktag_opinion_wait_seconds{job="r"}', values: 20x30 60+60x40}
      - {series: 'risktag_opinions_total{job="r", outcome="agreed"}', values: 0+50x30 1500x40}
      - {series: 'risktag_opinions_total{job="r", outcome="unusable"}', values: 0+1x30 30x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 40m, exp_samples: []}
      - {expr: *firing, eval_time: 60m, exp_samples: [{labels: '{alertname="RisktagOpinionsLate"}', value: 1}]}

  - name: a language model whose answers cannot be used
    interval: 1m
    input_series:
      - *ready
      - {series: 'risktag_opinions_total{job="r", outcome="unusable"}', values: 0+1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="RisktagOpinionsUnusable"}', value: 1}]}
