# Scalars are the text that was written, and an absent key is missing.
method: id3
rows:
  - &first {country: NO, zip: 00501, open: on, y: a}
  - {<<: *first, country: SE, y: b}
  - {country: "null", zip: 0123, open: off, y: c}
  - {country: null, zip: 0123, open: on, y: d}
  - {country: NO, zip: 0123, y: e}
