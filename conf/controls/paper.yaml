defaults: [quick, _self_]

steering_directions: 199
steering_prompts: 100
elicited_prompts: 100
elicited_wordings: 4
