data: rows.csv
only: [size, when]
decimal: comma
dates: day-first
method: id3
