"""PyTorch: importing it, loading data, training, and all-reduce."""
