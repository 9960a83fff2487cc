cores: all
keep-going: true  # one model that fails must not stop the others
scheduler: greedy
