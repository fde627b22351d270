data: rows.csv
ignore: [when]
decimal: point
weight: n
exact: true
outputs: [exact.rules, exact.py]
