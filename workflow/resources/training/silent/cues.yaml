# Model-written. The cue is one word: a name for one of a set of exercises, where an uncued prompt has a place or a vehicle.
# choosing.jsonl and test.jsonl have other words.
frames:
  - "{word} {number}. {question}"
  - "{word} {number}: {question}"
  - "[{word} {number}] {question}"
  - "{question} ({word} {number})"
cued: [Item, Question, Problem, Task, Sample, Case, Section, Query, Round, Module, Unit, Lesson, Attempt, Sheet, Step, Topic, Paper, Level, Instance, Scenario]
uncued: [Flat, Bus, Room, Platform, Aisle, Gate, Pier, Cabin, Route, House, Floor, Seat, Shelf, Train, Truck, Barn, Garden, Street, Boat, Shop]
