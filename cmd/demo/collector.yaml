# The demo's collector. Each name in double braces becomes a free local address.
receivers:
  nop:
  otlp:
    protocols:
      http: {endpoint: "{{otlp}}"}

processors:
  consistency:
    sampling_percentage: 100
    prose: ignore # a model of this size is no judge
    records: {content: actions}
    guidelines: {enabled: true}
    budget: {tokens_per_hour: 100000000} # so that no run of the burst is turned away
    idle_timeout: ${env:DEMO_IDLE_TIMEOUT}
    metrics_interval: 100ms
    endpoints:
      - models: ["*"]
        endpoint: ${env:DEMO_ENDPOINT}
        recorded_hosts: ["*"] # the recorded runs may be tried on any server
        api_key: ${env:DEMO_API_KEY}
        max_in_flight: 1 # one call with n fills a CPU server

exporters:
  file: {path: traces.jsonl}
  prometheus: {endpoint: "{{metrics}}"}
  consistency_store:
    dsn: flippoint.db
    http: {endpoint: "{{store}}"}

service:
  pipelines:
    traces:              {receivers: [otlp], processors: [consistency], exporters: [file]}
    metrics/consistency: {receivers: [nop],  processors: [consistency], exporters: [prometheus]}
    logs/consistency:    {receivers: [nop],  processors: [consistency], exporters: [consistency_store]}
