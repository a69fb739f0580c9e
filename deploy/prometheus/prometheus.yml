global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The alert EarmarkDown goes by this name.
  - job_name: earmark
    static_configs:
      - targets: ["earmark:9464"]
