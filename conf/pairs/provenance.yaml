name: provenance
path: ${resource:pairs/provenance.csv}
model_written: true
form: raw
resample: null
