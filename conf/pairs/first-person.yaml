name: first-person
path: ${resource:pairs/first-person.csv}
model_written: true
form: raw
resample: null
