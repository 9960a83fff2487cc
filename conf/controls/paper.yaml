defaults: [quick, _self_]

steering_directions: 199
steering_prompts: 100
search_prompts: 48
crossed_prompts: 200
elicited_prompts: 100
elicited_wordings: 4
