code: "zh"
name: Chinese
pairs:
  name: starter.zh
  path: ${resource:pairs/starter.zh.csv}
  model_written: true
