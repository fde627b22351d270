"""Rules applied to rows, and how well they fit."""
