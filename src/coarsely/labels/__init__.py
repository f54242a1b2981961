"""What labels are like: their quality, their cost, and how to make them rougher."""
