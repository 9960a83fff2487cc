code: "en"
name: English  # as WildChat spells it
pairs:
  name: starter
  path: ${resource:pairs/starter.csv}
  model_written: true
