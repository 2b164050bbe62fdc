# Copies spans and logs to several replicas, each running config/collector.yaml, by trace id.
# Run it with otelcol-contrib, or with the bin/otelcol-gateway of `make gateway`.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:FLIPPOINT_HOST:-localhost}:4317
        max_recv_msg_size_mib: 64
      http:
        endpoint: ${env:FLIPPOINT_HOST:-localhost}:4318
        max_request_body_size: 67108864

processors:
  # Detaches the copy: when its queue is full, senders see no error and your backend no repeats.
  batch/copy:
    send_batch_size: 128
  transform/route:
    trace_statements: ['set(span.attributes["flippoint.route"], span.trace_id.string)']
    log_statements: ['set(log.attributes["flippoint.route"], log.trace_id.string)']

exporters:
  debug: # put your own backend in its place
  load_balancing:
    # `routing_key: traceID` will do only when all content is on spans. It hashes a span's
    # id as bytes and a log's as text, which sends them to different replicas.
    routing_key: attributes
    routing_attributes: [flippoint.route]
    resolver:
      static:
        hostnames: ${env:FLIPPOINT_ANALYSERS} # such as [replica-0:4317, replica-1:4317, replica-2:4317]
    protocol:
      otlp:
        tls: {insecure: true} # prompts cross this link: set up TLS unless the network does
        timeout: 30s
        sending_queue: # one for each replica
          sizer: bytes
          queue_size: 134217728
          num_consumers: 1 # keeps a root span behind its children
          batch: {sizer: bytes, min_size: 1048576, max_size: 16000000, flush_timeout: 200ms}

service:
  pipelines:
    traces: {receivers: [otlp], exporters: [debug]}
    logs: {receivers: [otlp], exporters: [debug]}
    traces/copy: {receivers: [otlp], processors: [batch/copy, transform/route], exporters: [load_balancing]}
    logs/copy: {receivers: [otlp], processors: [batch/copy, transform/route], exporters: [load_balancing]}
