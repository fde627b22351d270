"""SQL CASE expressions."""
