name: third-person
path: ${resource:pairs/third-person.csv}
model_written: true
form: raw
resample: null
