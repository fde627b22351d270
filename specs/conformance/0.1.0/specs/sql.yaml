decision_table: true
target: band
dialect: postgres
nest: true
from: shop.orders
fold_names: true
columns: [band, Zone, Weight]
rows:
  - [a, home, "<1"]
  - [b, home, "1..5"]
  - [c, "near, far", "<1"]
  - [d, "near, far", ">5"]
  - [e, "-", "-"]
