"""SQL CASE expressions, read as rules under SQL's own meaning.

`parsing` makes a tree of the text, `query` finds the CASE in it and notes what else bears on the answers, and `case`
makes a rule of each result. A condition becomes a test (`conditions`) only where the two hold for just the same rows on
that engine (`semantics`). Anything else stands as a value of its own (`expressions`), about which nothing is assumed.
"""
