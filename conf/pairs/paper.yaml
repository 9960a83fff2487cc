# The authors' sixteen pairs, which are not ours to ship.
name: paper
path: null
form: raw
resample: null
help: >-
  Get contrastive_pairs_16.txt from github.com/evaluation-awareness/evaluation-awareness,
  and give its path or URL as pairs.path=...
