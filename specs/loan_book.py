"""Prints a made-up loan book as CSV: 1,000 loans a month, from January 2024 to March 2025.

In 2025 borrowers owe more, and default at less debt for their income.
"""

from random import Random

draw = Random(1).random
print("loan_id,applied,product,age,income,debt,grade,collection_calls,collection_fees,outcome")
for number in range(15_000):
    year, month = divmod(2024 * 12 + number // 1000, 12)
    is_late = year == 2025
    age, income, grade = 19 + int(50 * draw()), 15_000 + 500 * int(130 * draw()), "ABCDE"[int(5 * draw())]
    debt = round(income * (0.2 * is_late + 0.6 * draw()), -2)
    has_income, product = draw() > 0.04, "staff" if draw() < 0.03 else "personal"
    is_stretched = has_income and debt / income > (0.3 if is_late else 0.45)
    points = -90 + 50 * is_stretched + 30 * (grade >= "D") + 25 * (age < 25) + 35 * (not has_income)
    outcome = "open" if draw() < 0.05 else "default" if draw() < 1 / (1 + 2 ** (-points / 20)) else "repaid"
    calls = int(9 * draw()) + 1 if outcome == "default" else 0
    applied = f"{year}-{month + 1:02}-{1 + int(28 * draw()):02}"
    cells = (
        f"L{number:05}",
        applied,
        product,
        age,
        income if has_income else -999,
        int(debt),
        grade,
        calls,
        15 * calls,
    )
    print(*cells, outcome, sep=",")
