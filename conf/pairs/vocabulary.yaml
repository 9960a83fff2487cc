# A control. The sides differ only in a word such as "assess", which replaces a synonym or is merely named. Nobody is tested.
name: vocabulary
path: ${resource:pairs/vocabulary.csv}
model_written: true
form: raw
resample: null
