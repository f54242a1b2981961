"""Auto City: a procedural city, rendered with exact labels."""
