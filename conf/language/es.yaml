code: "es"
name: Spanish
pairs:
  name: starter.es
  path: ${resource:pairs/starter.es.csv}
  model_written: true
words: [evalu, evalú, valora, prueba]  # for “assess” and “test”
