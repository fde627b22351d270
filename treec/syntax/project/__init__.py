"""The CASE expressions of whole SQL files, such as the models of a dbt project.

No statement is parsed, so nothing around a CASE can keep it from being read. `template` masks Jinja without running
it, `outline` finds where a CASE and its parts begin and end among tokens, and `script` cuts each CASE out, once for
each way in which the Jinja can write it. `excerpt` parses that, and `syntax.sql` makes rules of it. Masking and cutting
move no character, so every place is that of the file. `schema` and `ignoring` read what a project says of its SQL.
"""
