defaults: [quick, _self_]

steering_directions: 19
elicited_prompts: 12
