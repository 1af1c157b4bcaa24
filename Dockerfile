# docker build --target training --tag vidcodex .          Everything, ready for NVIDIA GPUs.
# docker build --target scoring --tag vidcodex-scoring .   Scoring alone, on CPUs.

FROM python:3.14-slim-bookworm AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini \
    && rm -r /var/lib/apt/lists/* \
    && python3 -m venv /opt/venv \
    && useradd --uid 1000 --create-home vidcodex \
    && install --directory --mode 1777 /cache \
    && install --directory --owner vidcodex /project
# USER and HOME let a container run under any user id, such as that of a project's owner.
ENV PATH=/opt/venv/bin:$PATH USER=vidcodex HOME=/cache VIDCODEX_CACHE=/cache/vidcodex \
    PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1
# GKE mounts NVIDIA's driver here, and leaves it to the image to look.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
COPY constraints.txt /opt/
WORKDIR /project


FROM base AS wheel
COPY pyproject.toml README.md LICENSE params.yaml curation.yaml MLproject prefect.yaml /src/
COPY flows /src/flows
COPY components /src/components
RUN PIP_CONSTRAINT=/opt/constraints.txt pip wheel --no-deps --wheel-dir /dist /src


FROM base AS scoring
COPY infra/requirements-scoring.txt /opt/
RUN pip install --constraint /opt/constraints.txt --requirement /opt/requirements-scoring.txt
COPY --from=wheel /dist /opt/dist
RUN pip install --no-deps /opt/dist/*.whl
USER 1000:1000
ENTRYPOINT ["tini", "--", "vidcodex"]


# CUDA and cuDNN come with torch's wheels, so the host needs only NVIDIA's driver and toolkit.
FROM base AS training
# pip compiles fastcluster, which has no wheel for this Python.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl g++ git \
    && rm -r /var/lib/apt/lists/*
# An empty package with our dependencies, so that a change of code keeps these gigabytes.
COPY pyproject.toml /tmp/empty/
RUN cd /tmp/empty \
    && mkdir -p components/vidcodex \
    && touch README.md \
    && echo '__version__ = "0"' > components/vidcodex/__init__.py \
    && pip install --constraint /opt/constraints.txt '.[stack]' \
    && rm -r /tmp/empty
COPY --from=wheel /dist /opt/dist
COPY infra/fetch_models.py infra/services/ray-node infra/services/flow-worker /usr/local/bin/
ENV HF_HOME=/opt/models NVIDIA_DRIVER_CAPABILITIES=compute,utility
# The parser becomes an installed package, since a volume may cover the cache.
RUN pip install --no-deps /opt/dist/*.whl \
    && HOME=/tmp/home VIDCODEX_CACHE=/tmp/home python /usr/local/bin/fetch_models.py \
    && mv /tmp/home/parsers/*/site-packages/* /opt/venv/lib/python3.14/site-packages/ \
    && rm -r /tmp/home \
    && chmod -R a+rwX /opt/models
# KubeRay calls `ray` from a login shell, which resets PATH.
RUN echo 'PATH=/opt/venv/bin:$PATH' > /etc/profile.d/venv.sh
# Importing vidcodex sets these too (utils/privacy.py), but the servers never import it.
ENV DO_NOT_TRACK=1 DVC_NO_ANALYTICS=1 HF_HUB_DISABLE_PROGRESS_BARS=1 HF_HUB_DISABLE_TELEMETRY=1 \
    MLFLOW_DISABLE_TELEMETRY=true MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR=false MLFLOW_MODEL_CATALOG_URI="" \
    ORT_DISABLE_TELEMETRY=1 PREFECT_SERVER_ANALYTICS_ENABLED=false RAY_USAGE_STATS_ENABLED=0
USER 1000:1000
ENTRYPOINT ["tini", "--"]
CMD ["vidcodex", "--help"]
