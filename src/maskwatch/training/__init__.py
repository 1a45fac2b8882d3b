"""One trainer for every model. A model brings its network, assignment, loss and recipe."""
