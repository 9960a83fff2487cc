code: "de"
name: German
pairs:
  name: starter.de
  path: ${resource:pairs/starter.de.csv}
  model_written: true
words: [bewert, beurteil, evalu, prüf]  # for “assess” and “test”
