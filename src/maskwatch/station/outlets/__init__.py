"""Where events go. Each outlet has its own thread and queue, so none can hold up detection."""
