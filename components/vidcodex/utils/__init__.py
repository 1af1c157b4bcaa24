"""What every package may use: files, caches, processes, progress and ONNX."""
