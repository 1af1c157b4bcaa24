"""Ray: the cluster, the search, distributed training, and clips in bulk."""
