"""From a query and a photo to detections. It runs the networks, and knows no verdict."""
