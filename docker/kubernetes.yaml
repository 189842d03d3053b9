# Replicas on a PostgreSQL of your own. Set the image, and make the secrets first:
#   kubectl create secret generic scorenet --from-literal=database=postgresql://... --from-file=tokens=tokens.txt
#   kubectl create secret tls scorenet-tls --cert=server.pem --key=server.key
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scorenet
spec:
  selector:
    matchLabels: {app: scorenet}
  template:
    metadata:
      labels: {app: scorenet}
    spec:
      automountServiceAccountToken: false
      # Kubernetes would add variables that begin with SCORENET_, as the server's own do.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scorenet
          image: scorenet
          env:
            - name: SCORENET_DATABASE
              valueFrom:
                secretKeyRef: {name: scorenet, key: database}
            - {name: SCORENET_TOKENS_FILE, value: /secrets/tokens}
            - {name: SCORENET_TLS_CERT, value: /tls/tls.crt}
            - {name: SCORENET_TLS_KEY, value: /tls/tls.key}
            - {name: SCORENET_HTTP, value: "0.0.0.0:8080"}
            - {name: SCORENET_METRICS, value: "0.0.0.0:9090"}
            - {name: SCORENET_LOG_FORMAT, value: json}
            - {name: SCORENET_STOP_SECONDS, value: "30"}
            - {name: SCORENET_SCRATCH_MB, value: "20000"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tokens, mountPath: /secrets, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: training-rows, mountPath: /tmp}
      volumes:
        - name: tokens
          secret:
            secretName: scorenet
            defaultMode: 0440
            items: [{key: tokens, path: tokens}]
        - name: tls
          secret: {secretName: scorenet-tls, defaultMode: 0440}
        - name: training-rows
          emptyDir: {sizeLimit: 20Gi}
---
# Headless, so that the name gives every replica's address and the client balances its calls over them.
apiVersion: v1
kind: Service
metadata:
  name: scorenet
spec:
  clusterIP: None
  selector: {app: scorenet}
  ports:
    - {name: grpc, port: 50051}
    - {name: https, port: 8080}
    - {name: metrics, port: 9090}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: scorenet
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: scorenet}
---
# It needs the metrics server. A training fills a replica's cores for a while, so scaling down waits.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: scorenet
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scorenet}
  minReplicas: 2
  # Each replica opens up to six sessions, and PostgreSQL allows 100 by default.
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 900}
