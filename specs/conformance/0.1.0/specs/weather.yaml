target: Play
method: id3
ignore: [Temperature]
type: {Day: text}
tree: yes
trace: true
columns: [Outlook, Temperature, Day, Play, Wind]
rows:
  - [Sunny, Hot, 1, No, Weak]
  - [Sunny, Mild, 2, No, Strong]
  - [Overcast, Hot, 1, Yes, Weak]
  - [Rain, Cool, 2, Yes, ~]
  - [Rain, Cool, 1, No, Weak]
  - [Sunny, Cool, 3, Yes, Weak]
