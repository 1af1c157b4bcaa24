"""The exported bundle: load it, predict, explain, and write the results. No torch."""
