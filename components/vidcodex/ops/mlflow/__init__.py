"""MLflow: runs, registered versions, and the bundles that they hold."""
