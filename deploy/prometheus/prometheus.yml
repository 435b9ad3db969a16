global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: risktag
    dns_sd_configs: # Finds every worker of `docker compose up --scale worker=N`.
      - {names: [worker], type: A, port: 9464}
  - job_name: risktag-web
    dns_sd_configs: # The page shares the address of its sign-in proxy.
      - {names: [sign-in], type: A, port: 8000}
