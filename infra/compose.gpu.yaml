# Give the stack this host's NVIDIA GPUs. Add to .env: COMPOSE_FILE=compose.yaml:compose.gpu.yaml
x-gpus: &gpus
  resources:
    reservations:
      devices:
        - {driver: nvidia, count: all, capabilities: [gpu]}

services:
  ray-worker:
    deploy:
      <<: *gpus
      replicas: 1  # Each would offer Ray the same GPUs.

  # The sentence encoder and the baselines run here.
  prefect-worker:
    deploy: *gpus
