"""Models: their files, and prediction with them."""
