"""From detections and answers to probabilities and questions. Plain NumPy: it runs no network."""
