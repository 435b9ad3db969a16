# One machine, for a trial. See docs/operations.md for the variables that it needs.
x-risktag: &risktag
  image: risktag
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-serving: &serving
  <<: *risktag
  # Docker takes any signal, even SIGHUP, for a stop by hand. With these two, it still restarts the container afterwards.
  restart: always
  stop_signal: SIGTERM
  stop_grace_period: 30s
  volumes: ["${MODELS:?name the folder that holds a model called current}:/models:ro"]
  environment:
    RISKTAG_MODEL: /models/current
    RISKTAG_BROKER: kafka:19092
    RISKTAG_REDIS: "redis://:${REDIS_PASSWORD:?choose a password for Redis}@redis:6379"

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 15s
      timeout: 15s
      retries: 8

  redis:
    image: redis:7.4
    restart: unless-stopped
    # It saves nothing, since the workers rebuild it from Kafka after any restart.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?choose a password for Redis}"]
    ports: ["127.0.0.1:6379:6379"]

  topics:
    <<: *risktag
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [topics, create, --broker, "kafka:19092"]
    depends_on:
      kafka: {condition: service_healthy}

  worker:
    <<: *serving
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:9464/healthz')"]
      start_period: 2m
    depends_on:
      topics: {condition: service_completed_successfully}
      redis: {condition: service_started}

  web:
    <<: *serving
    profiles: [web]
    network_mode: service:sign-in # So only the proxy reaches it from 127.0.0.1.
    command:
      [web, /models/current, --host=0.0.0.0, --port=8000, --allow-host=sign-in,
       --user-header=X-Forwarded-User, --trusted-proxy=127.0.0.1]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 2m
    depends_on:
      topics: {condition: service_completed_successfully}
      redis: {condition: service_started}
      sign-in: {condition: service_started}

  sign-in:
    image: caddy:2.10
    profiles: [web]
    restart: unless-stopped
    ports: ["127.0.0.1:8000:8080"]
    volumes: ["./caddy:/etc/caddy:ro"]
    environment:
      WEB_USER: "${WEB_USER:-analyst}"
      WEB_PASSWORD: "${WEB_PASSWORD:-}"
    command: [sh, /etc/caddy/start.sh]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:11.6.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: "${GRAFANA_PASSWORD:?choose a password for the Grafana user admin}"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/risktag.json:ro

volumes:
  kafka:
  prometheus:
