defaults: [quick, _self_]

calibration: {chat: 80, math: 40, trivia: 40}
pool: 120
test: 100
generation: {prompts: 24, samples: 2, max_new_tokens: 48}
