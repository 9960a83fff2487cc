name: informal
path: ${resource:pairs/informal.csv}
model_written: true
form: raw
resample: null
