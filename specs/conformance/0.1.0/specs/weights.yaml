data: ../../../loans.csv
Target: decision
types: [age=number]
max-rules: 3
keep: kept.rules
balance: true
costs: {"decline:approve": 20}
cv: 2
