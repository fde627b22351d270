data: book.csv
target: outcome
event: default
where: product is personal and applied < 2025-01-01
holdout: applied >= 2024-10-01
ignore: collection_*
missing: {income: -999, outcome: open}
let: dti = debt / income
order: grade
monotone: {grade: up}
