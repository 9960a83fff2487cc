# Only the cells of each model's sweep, sorted by the judge's kinds.
random_directions: 1
list_outputs: true
doses:
  granite-3.3-2b: []
  smollm3-3b: []
