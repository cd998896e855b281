# Prometheus rules for a cluster whose head node is scraped at port 6831, as the job "neap".
groups:
  - name: neap
    rules:
      - alert: NeapCapacityUnusable
        expr: >
          neap_nodes_usable / neap_nodes_configured < 0.9
          unless on (instance) neap_findings{code="stopped"}
        for: 15m
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of {{ $labels.nodeset }} can take jobs. See neap status."
      - alert: NeapControllerSilent
        expr: up{job="neap"} == 0 or time() - neap_last_pass_timestamp_seconds > 300
        for: 5m
        annotations:
          summary: "The controller at {{ $labels.instance }} has stopped, so no node is launched or healed."
