"""Following a thing through a clip."""
