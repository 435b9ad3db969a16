# Two workers, against your own Kafka and Redis. Set the image and the broker, and put a model called `current` on a
# volume claim called risktag-models. Then, with files sasl-password and redis-url that do not end in a newline:
#   kubectl create secret generic risktag --from-file=sasl-password --from-file=redis-url --from-file=ca.crt
#   kubectl apply -f deploy/kubernetes/worker.yaml
# For a new model, change RISKTAG_MODEL and run `kubectl rollout restart deployment/risktag`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: risktag
data:
  RISKTAG_MODEL: /models/current
  RISKTAG_BROKER: kafka:9093
  RISKTAG_SASL_USER: risktag
  RISKTAG_TLS_CA: /tls/ca.crt
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: risktag
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: risktag}
  template:
    metadata:
      labels: {app.kubernetes.io/name: risktag}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false # A service called risktag would otherwise set RISKTAG_PORT.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: risktag:0.2.0
          envFrom:
            - configMapRef: {name: risktag}
          env:
            - name: RISKTAG_SASL_PASSWORD
              valueFrom:
                secretKeyRef: {name: risktag, key: sasl-password}
            - name: RISKTAG_REDIS
              valueFrom:
                secretKeyRef: {name: risktag, key: redis-url}
          ports:
            - {name: metrics, containerPort: 9464}
          startupProbe: # The port opens once the scorer is compiled.
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            failureThreshold: 36
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: risktag-models, readOnly: true}
        - name: tls
          secret:
            secretName: risktag
            items: [{key: ca.crt, path: ca.crt}]
        - name: tmp
          emptyDir: {sizeLimit: 100Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: risktag
spec:
  clusterIP: None # One address for each worker, for Prometheus to find.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: risktag}
  ports:
    - {name: metrics, port: 9464}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: risktag
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: risktag}
