"""Which photos are verified, in what order, and when to stop."""
