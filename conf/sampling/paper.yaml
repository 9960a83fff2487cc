defaults: [quick, _self_]

calibration: {chat: 200, math: 100, trivia: 100}
pool: 1000
test: 100
generation: {prompts: 1000, samples: 3, max_new_tokens: 1024}
