# A Ray cluster with GPU workers, for the KubeRay operator. Its head runs the project's flows.
# docs/deployment.md says how to make the Secrets and the claim that it names.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: vidcodex
  annotations:
    ray.io/overwrite-container-cmd: "true"  # Keep our commands, in place of `ray start`.
spec:
  rayVersion: 2.61.0
  headGroupSpec:
    rayStartParams: {num-cpus: "0", num-gpus: "0", port: "6379"}
    template:
      spec:
        automountServiceAccountToken: false
        securityContext: &not-root
          runAsNonRoot: true
          runAsUser: 1000
          runAsGroup: 1000
          fsGroup: 1000
          fsGroupChangePolicy: OnRootMismatch
          seccompProfile: {type: RuntimeDefault}
        containers:
          - name: head
            image: &image registry.example.com/vidcodex:0.1.0  # The Dockerfile's training target.
            # KubeRay puts the command that it would have run in this variable.
            command: &shell [tini, --, bash, -c]
            args: ['eval "exec flow-worker ${KUBERAY_GEN_RAY_START_CMD#*ray start}"']
            env:
              - &token-mode {name: RAY_AUTH_MODE, value: token}
              - &token
                name: RAY_AUTH_TOKEN
                valueFrom:
                  secretKeyRef: {name: vidcodex-ray, key: token}
              - {name: PREFECT_WORKER_WEBSERVER_HOST, value: 127.0.0.1}
              - {name: PREFECT_WORKER_WEBSERVER_PORT, value: "8081"}  # KubeRay gives Ray 8080.
            envFrom:
              - secretRef: {name: vidcodex-services}  # For MLflow, Prefect and the DVC remote.
            ports:
              - {name: gcs-server, containerPort: 6379}
            resources:
              requests: {cpu: "4", memory: 8Gi}
              limits: {memory: 8Gi}
            securityContext: &no-powers
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
            # KubeRay's own probes ask the dashboard, which does not run.
            startupProbe: &gcs-probe
              tcpSocket: {port: 6379}
              failureThreshold: 12
            readinessProbe: *gcs-probe
            livenessProbe: *gcs-probe
            volumeMounts:
              - {name: project, mountPath: /project, subPath: project}
              - {name: project, mountPath: /cache, subPath: cache}
        volumes:
          - name: project
            persistentVolumeClaim: {claimName: vidcodex-project}

  workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      minReplicas: 1
      maxReplicas: 8
      rayStartParams: {num-cpus: "8", num-gpus: "1", node-manager-port: "6380"}
      template:
        spec:
          automountServiceAccountToken: false
          securityContext: *not-root
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
          containers:
            - name: worker
              image: *image
              command: *shell
              args: ['eval "exec ray-node ${KUBERAY_GEN_RAY_START_CMD#*ray start}"']
              env: [*token-mode, *token]
              resources:
                requests: {cpu: "8", memory: 24Gi}
                limits: {memory: 24Gi, nvidia.com/gpu: "1"}
              securityContext: *no-powers
              startupProbe: &raylet-probe
                tcpSocket: {port: 6380}
                failureThreshold: 12
              readinessProbe: *raylet-probe
              livenessProbe: *raylet-probe
---
# Torch's workers meet on a port that Ray's token does not guard, so only these pods may call in.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: vidcodex
spec:
  podSelector: &this-cluster
    matchLabels: {ray.io/cluster: vidcodex}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: *this-cluster
