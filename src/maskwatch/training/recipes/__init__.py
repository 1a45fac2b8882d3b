"""The models that can be trained, and their named recipes."""
