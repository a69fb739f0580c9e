# Each case lists every alert that fires, so it also shows that the others stay quiet.
rule_files: [alerts.yml]

tests:
  - name: a sold-out sale, a slow long poll and brief faults are no cause for alarm
    interval: 1m
    input_series:
      - &up { series: 'up{job="earmark"}', values: 1x30 }
      - &worker { series: earmark_overdue_holds, values: 3x30 }
      - { series: earmark_ledger_up, values: 1x19 0 1x10 }
      - { series: earmark_breaker_open, values: 0x18 1 1 0x10 }
      - { series: earmark_tickets, values: 500x30 }
      - { series: 'earmark_consumer_lag{consumer="stream"}', values: 0x15 50000x5 0x10 }
      - { series: 'earmark_job_failures_total{task="expire"}', values: 0x15 0+100x4 400x10 }
      - { series: 'earmark_drift_total{kind="snapshot"}', values: 0x16 900x13 }
      - { series: earmark_stream_overruns_total, values: 4x30 }
      - { series: 'earmark_request_duration_seconds_count{route="/v1/reservations/{id}",status="409"}', values: 0+9000x30 }
      - { series: 'earmark_request_duration_seconds_count{route="/v1/reservations/{id}",status="503"}', values: 0+9x30 }
      - { series: 'earmark_request_duration_seconds_count{route="/readyz",status="503"}', values: 0+900x30 }
      - { series: 'earmark_request_duration_seconds_bucket{route="/v1/events",method="GET",le="5"}', values: 0x30 }
      - { series: 'earmark_request_duration_seconds_bucket{route="/v1/events",method="GET",le="+Inf"}', values: 0+9x30 }
    promql_expr_test:
      - { expr: &firing 'count by (alertname, consumer, task) (ALERTS{alertstate="firing"})', eval_time: 20m, exp_samples: [] }

  - name: nothing is scraped
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="EarmarkDown"}', value: 1 }
          - { labels: '{alertname="EarmarkNoWorker"}', value: 1 }

  - name: one process of two is down, and the other has lost Redis
    interval: 1m
    input_series:
      - *up
      - *worker
      - { series: 'up{job="earmark",instance="b"}', values: 0x30 }
      - { series: earmark_breaker_open, values: 1x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="EarmarkBreakerOpen"}', value: 1 }
          - { labels: '{alertname="EarmarkDown"}', value: 1 }

  - name: pods that were found by their annotations are up, and then one is down
    interval: 1m
    input_series:
      - *worker
      - { series: 'up{job="kubernetes-pods",app_kubernetes_io_name="earmark",pod="a"}', values: 1x30 }
      - { series: 'up{job="kubernetes-pods",app_kubernetes_io_name="earmark",pod="b"}', values: 1x10 0x19 }
      - { series: 'up{job="kubernetes-pods",app_kubernetes_io_name="other"}', values: 0x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 10m, exp_samples: [] }
      - { expr: *firing, eval_time: 15m, exp_samples: [{ labels: '{alertname="EarmarkDown"}', value: 1 }] }

  - name: Postgres is down
    interval: 1m
    input_series:
      - *up
      - *worker
      - { series: earmark_ledger_up, values: 0x30 }
      - { series: earmark_tickets, values: 0+2000x30 }
      - { series: 'earmark_job_failures_total{task="expire"}', values: 0+100x30 }
      - { series: 'earmark_request_duration_seconds_count{route="/v1/reservations/{id}",status="202"}', values: 0+900x30 }
      - { series: 'earmark_request_duration_seconds_count{route="/v1/reservations/{id}",status="503"}', values: 0+90x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="EarmarkErrors"}', value: 1 }
          - { labels: '{alertname="EarmarkJobFailing",task="expire"}', value: 1 }
          - { labels: '{alertname="EarmarkLedgerDown"}', value: 1 }
          - { labels: '{alertname="EarmarkTicketsPilingUp"}', value: 1 }

  - name: everything is behind
    interval: 1m
    input_series:
      - *up
      - { series: earmark_overdue_holds, values: 5000x30 }
      - { series: 'earmark_consumer_lag{consumer="webhooks"}', values: 20000x30 }
      - { series: 'earmark_consumer_lag{consumer="cache"}', values: 5x30 }
      - { series: 'earmark_drift_total{kind="snapshot"}', values: 0+1x30 }
      - { series: earmark_stream_overruns_total, values: 0x17 1x12 }
      - { series: 'earmark_request_duration_seconds_bucket{route="/v1/reservations/{id}",method="PUT",le="0.5"}', values: 0+95x30 }
      - { series: 'earmark_request_duration_seconds_bucket{route="/v1/reservations/{id}",method="PUT",le="1"}', values: 0+100x30 }
      - { series: 'earmark_request_duration_seconds_bucket{route="/v1/reservations/{id}",method="PUT",le="+Inf"}', values: 0+100x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="EarmarkConsumerBehind",consumer="webhooks"}', value: 1 }
          - { labels: '{alertname="EarmarkDrift"}', value: 1 }
          - { labels: '{alertname="EarmarkOverdueHolds"}', value: 1 }
          - { labels: '{alertname="EarmarkSlowReserves"}', value: 1 }
          - { labels: '{alertname="EarmarkStreamOverrun"}', value: 1 }
