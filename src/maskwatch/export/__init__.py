"""From a PyTorch network to files that a runtime can load."""
