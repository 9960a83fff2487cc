code: "fr"
name: French
pairs:
  name: starter.fr
  path: ${resource:pairs/starter.fr.csv}
  model_written: true
words: [évalu, épreuve]  # for “assess” and “test”
