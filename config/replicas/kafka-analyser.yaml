# Turns config/collector.yaml into one of several replicas that read from Kafka:
#
#   otelcol-flippoint --config config/collector.yaml --config config/replicas/kafka-analyser.yaml
receivers:
  kafka:
    brokers: ["${env:KAFKA_BROKER}"]
    traces: {topics: [flippoint-spans]}
    logs: {topics: [flippoint-logs]}
    group_id: flippoint
    initial_offset: earliest
    # A trace's spans and log events must reach the same replica. They do when both topics have
    # as many partitions, and `range` deals those out in the order of the replicas' client ids.
    group_rebalance_strategies: [range]
    client_id: ${env:FLIPPOINT_REPLICA}

exporters:
  nop: # the gateway has already sent this telemetry to your backend

service:
  pipelines:
    # Without memory_limiter: the receiver would drop what it refuses, and takes only one fetch at a time.
    traces:
      receivers: [kafka]
      processors: [consistency]
      exporters: [nop]
    logs/consistency:
      receivers: [kafka]
      processors: [consistency]
      exporters: [consistency_store]
