"""The only code that knows Ray, MLflow, Prefect or DVC."""
