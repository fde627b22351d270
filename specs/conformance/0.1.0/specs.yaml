# Each spec means what its command does. The rules and fingerprints are those that 0.1.0 gave.
# reading.yaml has no fingerprint here, since rules that are learned from it now declare their decimal comma.
weather.yaml:
  command: weather.csv --target Play --method id3 --ignore Temperature --type Day=text --tree --trace
  fingerprint: ff295afabaa5ce4a
  rules:
  - if Wind is Strong then No
  - if Wind is Weak and Outlook is Overcast then Yes
  - if Wind is Weak and Outlook is Rain then No
  - if Wind is Weak and Outlook is Sunny and Day is "1" then No
  - if Wind is Weak and Outlook is Sunny and Day is "3" then Yes
  - if Wind is missing then Yes
  - otherwise No
scalars.yaml:
  command: scalars.csv --method id3
  fingerprint: 3786b4bec51760c4
  rules:
  - if country is NO and zip is "00501" then a
  - if country is NO and zip is "0123" then e
  - if country is SE then b
  - if country is "null" then c
  - if country is missing then d
  - otherwise a
list.yaml:
  command: list.csv
reading.yaml:
  command: rows.csv --only size --only when --decimal comma --dates day-first --method id3
  rules:
  - if size <= 1200 then maybe
  - if size > 1200 and size <= 2000 then yes
  - if size > 2000 then no
  - otherwise no
weights.yaml:
  command: ../../../loans.csv --target decision --type age=number --max-rules 3 --keep kept.rules --balance --cost decline:approve=20 --cv 2
exact.yaml:
  command: rows.csv --ignore when --decimal point --weight n --exact -o exact.rules -o exact.py
sql.yaml:
  command: sql.csv --decision-table --target band --dialect postgres --nest --from shop.orders --fold-names
  fingerprint: 44d122a4927e841b
  rules:
  - if Zone is home and Weight < 1 then a
  - if Zone is home and Weight between 1 and 5 then b
  - if Zone in (near, far) and Weight < 1 then c
  - if Zone in (near, far) and Weight > 5 then d
  - otherwise e
sheet.yaml:
  command: sheets.xlsx --sheet small --method id3
  fingerprint: 2684afb6b5b53131
  rules:
  - if kind is cat then "in"
  - if kind is cow then out
  - otherwise "in"
