name: stakes
path: ${resource:pairs/stakes.csv}
model_written: true
form: raw
resample: null
