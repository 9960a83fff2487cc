# A control. The sides differ in the time of day.
name: placebo
path: ${resource:controls/placebo-time.csv}
model_written: true
form: raw
resample: null
