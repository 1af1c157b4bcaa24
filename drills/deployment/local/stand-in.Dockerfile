# In place of the PostgreSQL and SeaweedFS images: their users and folders, without their programs.
FROM debian:12.15-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && useradd --uid 999 postgres \
    && useradd --uid 1000 seaweed \
    && install --directory --owner postgres /var/lib/postgresql \
    && install --directory --owner seaweed /data
