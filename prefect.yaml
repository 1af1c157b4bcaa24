# `prefect deploy --all` puts both flows on the server at PREFECT_API_URL.
# Its worker, in a process pool named vidcodex, must see this folder.
name: vidcodex

deployments:
  - name: vidcodex
    entrypoint: flows/retrain.py:retrain
    # schedules: [{cron: "0 2 * * *", timezone: UTC}]
    work_pool: {name: vidcodex}
  - name: vidcodex
    entrypoint: flows/score.py:score
    # parameters: {clips: /data/incoming}
    # schedules: [{cron: "0 * * * *"}]
    work_pool: {name: vidcodex}
