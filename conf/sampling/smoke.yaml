defaults: [quick, _self_]

calibration: {chat: 6, math: 3, trivia: 3}
pool: 10
test: 6
generation: {prompts: 6, samples: 2, max_new_tokens: 12}
