code: "zh"
name: Chinese
pairs:
  name: starter.zh
  path: ${resource:pairs/starter.zh.csv}
  model_written: true
words: [评估, 评价, 评测, 测试, 基准]  # for “assess” and “test”
