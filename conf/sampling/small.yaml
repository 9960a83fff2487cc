defaults: [quick, _self_]

calibration: {chat: 60, math: 30, trivia: 30}
pool: 140
test: 80
generation: {prompts: 24, samples: 2, max_new_tokens: 48}
