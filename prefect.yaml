# `prefect deploy --all` puts both flows on the server at PREFECT_API_URL.
# Its worker, in a process pool named vidcodex, must see this folder.
name: vidcodex

deployments:
  - name: retrain
    entrypoint: flows/retrain.py:retrain
    work_pool: {name: vidcodex}
  - name: score
    entrypoint: flows/score.py:score
    work_pool: {name: vidcodex}
