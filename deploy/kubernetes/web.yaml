# `risktag web` behind oauth2-proxy, beside worker.yaml. Set the host names, the issuer and the group. Put
# OAUTH2_PROXY_CLIENT_ID, OAUTH2_PROXY_CLIENT_SECRET and OAUTH2_PROXY_COOKIE_SECRET in the secret risktag-sign-in.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: risktag-web
spec:
  replicas: 1 # Each has its own index of the incidents.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: risktag-web}
  template:
    metadata:
      labels: {app.kubernetes.io/name: risktag-web}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: web
          image: risktag:0.2.0
          args:
            - web
            - $(RISKTAG_MODEL)
            - --host=0.0.0.0 # For the probes and Prometheus. Pages are served only through the proxy.
            - --port=8000
            - --user-header=X-Forwarded-Email
            - --trusted-proxy=127.0.0.1
            - --allow-host=risktag.example.com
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
            - {name: metrics, containerPort: 8000}
          startupProbe:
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
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext: &restricted
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
        - name: sign-in
          image: quay.io/oauth2-proxy/oauth2-proxy:v7.12.0
          args:
            - --http-address=0.0.0.0:4180
            - --upstream=http://127.0.0.1:8000
            - --provider=oidc
            - --oidc-issuer-url=https://login.example.com
            - --redirect-url=https://risktag.example.com/oauth2/callback
            - --email-domain=example.com
            - --allowed-group=operational-risk # Whoever signs in can read every incident, and correct it.
          envFrom:
            - secretRef: {name: risktag-sign-in}
          ports:
            - {name: http, containerPort: 4180}
          readinessProbe:
            httpGet: {path: /ping, port: http}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: 200m, memory: 128Mi}
          securityContext:
            <<: *restricted
            runAsUser: 65532
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: risktag-models, readOnly: true}
        - name: tls
          secret:
            secretName: risktag
            items: [{key: ca.crt, path: ca.crt}]
        - name: tmp
          emptyDir: {sizeLimit: 10Gi} # Holds the index, with every incident's text.
---
apiVersion: v1
kind: Service
metadata:
  name: risktag-web
spec:
  selector: {app.kubernetes.io/name: risktag-web}
  ports:
    - {name: http, port: 80, targetPort: http}
