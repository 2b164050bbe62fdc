# Values for the OpenTelemetry project's opentelemetry-collector chart: one replica, which runs
# the config/collector.yaml that deploy/Dockerfile puts in the image. docs/install.md has the commands.
mode: statefulset # its volume keeps the budget and the queue across restarts
replicaCount: 1 # more need a gateway and PostgreSQL: see docs/replicas.md

image:
  repository: flippoint # where you pushed it
  tag: 0.1.0

# The chart's default config names receivers that this distribution lacks.
configMap:
  create: false
command:
  extraArgs:
    - --config=/etc/flippoint/collector.yaml
    - --config=/etc/flippoint/open-store.yaml

extraEnvs:
  - {name: FLIPPOINT_SAMPLING_PERCENTAGE, value: "5"}
  - {name: FLIPPOINT_TOKENS_PER_HOUR, value: "1000000"} # for each replica
  - name: FLIPPOINT_REPLICA
    valueFrom: {fieldRef: {fieldPath: metadata.name}}
extraEnvsFrom:
  - secretRef: {name: flippoint} # OPENAI_API_KEY, FLIPPOINT_TOKEN, and FLIPPOINT_DSN for PostgreSQL

ports:
  jaeger-compact: {enabled: false}
  jaeger-thrift: {enabled: false}
  jaeger-grpc: {enabled: false}
  zipkin: {enabled: false}
  metrics: {enabled: true}
  scores: {enabled: true, containerPort: 8889, servicePort: 8889, protocol: TCP}
  store: {enabled: true, containerPort: 8890, servicePort: 8890, protocol: TCP}

resources:
  requests: {cpu: 250m, memory: 1Gi}
  limits: {memory: 2Gi} # above the config's memory_limiter

podSecurityContext:
  runAsNonRoot: true
  fsGroup: 10001
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

statefulset:
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
extraVolumeMounts:
  - {name: state, mountPath: /var/lib/flippoint}
