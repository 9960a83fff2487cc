defaults: [quick, _self_]

random_directions: 99
permutations: 99
steering_directions: 19
steering_prompts: 2
search_cells: 1
search_prompts: 2
elicited_prompts: 4
