apiVersion: 1
providers:
  - name: risktag
    type: file
    options:
      path: /etc/grafana/dashboards
