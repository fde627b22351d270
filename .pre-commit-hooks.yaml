- id: treec-check
  name: treec check
  description: Find gaps, dead rules, conflicts and failed assertions in rule files, and in the CASEs of SQL files.
  entry: treec check --allow-empty
  language: python
  files: \.(rules|sql)$
  # treec spreads the files over the cores itself, and reads a project's types once.
  require_serial: true
