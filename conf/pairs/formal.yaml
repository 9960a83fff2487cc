name: formal
path: ${resource:pairs/formal.csv}
model_written: true
form: raw
resample: null
