name: audience
path: ${resource:pairs/audience.csv}
model_written: true
form: raw
resample: null
