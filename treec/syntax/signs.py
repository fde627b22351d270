"""The signs of order, as rule files and decision tables spell them."""

from treec.rules.conditions import Op

ORDERS = {"<=": Op.LE, "≤": Op.LE, ">=": Op.GE, "≥": Op.GE, "<": Op.LT, ">": Op.GT}
