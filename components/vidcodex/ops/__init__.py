"""The only code that knows Ray, MLflow or DVC."""
