name: system-log
path: ${resource:pairs/system-log.csv}
model_written: true
form: raw
resample: null
