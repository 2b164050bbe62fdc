# Learns guidelines from an agent on a local model, and serves those that are approved.
#
#   FLIPPOINT_DSN=learn.db MODEL_ENDPOINT=http://127.0.0.1:8080/v1 EMBEDDINGS_ENDPOINT=http://127.0.0.1:8081/v1 \
#     bin/otelcol-flippoint --config examples/learn.yaml
receivers:
  nop:
  otlp:
    protocols:
      http:
        endpoint: localhost:${env:OTLP_PORT:-4318}

processors:
  consistency:
    sampling_percentage: 100
    samples: ${env:SAMPLES:-8}
    threshold: 0.1 # so that one dissent counts: it costs a task much of its Pass^5
    prose: ignore # a model of this size is no judge
    budget: {tokens_per_hour: 1000000000} # so that no run of a burst is turned away
    idle_timeout: 10m # a step on a CPU can take long
    metrics_interval: 1s
    guidelines:
      enabled: true
      embeddings: &embeddings
        endpoint: ${env:EMBEDDINGS_ENDPOINT}
        model: all-MiniLM-L6-v2
    endpoints:
      - models: ["*"]
        endpoint: ${env:MODEL_ENDPOINT}
        recorded_hosts: ["*"]
        max_in_flight: ${env:PARALLEL:-2}

exporters:
  nop:
  prometheus:
    endpoint: localhost:${env:METRICS_PORT:-8889}
  consistency_store:
    dsn: ${env:FLIPPOINT_DSN}
    embeddings: *embeddings
    http:
      endpoint: localhost:${env:FLIPPOINT_PORT:-8890}

service:
  pipelines:
    traces:              {receivers: [otlp], processors: [consistency], exporters: [nop]}
    metrics/consistency: {receivers: [nop],  processors: [consistency], exporters: [prometheus]}
    logs/consistency:    {receivers: [nop],  processors: [consistency], exporters: [consistency_store]}
  telemetry:
    logs: {level: warn}
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: localhost
                port: ${env:TELEMETRY_PORT:-8888}
