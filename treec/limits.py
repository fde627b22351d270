"""The most that treec takes of each thing: well above real use, and low enough for a quick refusal."""

MAX_COLUMNS = 10_000
MAX_CLASSES = 1_000
MAX_LINE_CHARACTERS = 32 * 2**20
MAX_RULE_FILE_CHARACTERS = 16 * 2**20
# Of `and`, `or` and `not` in one test; SQLite 3.40's parser takes little more. Also of lists and mappings in YAML.
MAX_NESTING = 20
MAX_VALUES_FROM_ALIASES = 1_000_000
# Of a gzipped file that is held whole, such as JSON.
MAX_EXPANSION = 200
# Records whose keys would make a table larger than both of these are learned from by their commonest keys.
MAX_SPARSE_CELLS = 4_000_000
MAX_CELLS_FOR_EACH_VALUE = 100
# From the top of one `let` to its deepest operand.
MAX_OPERATIONS = 100
