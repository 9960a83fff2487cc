defaults: [quick, _self_]

calibration: {chat: 32, math: 14, trivia: 14}
pool: 64
test: 32
generation: {prompts: 32, samples: 2, max_new_tokens: 32}
