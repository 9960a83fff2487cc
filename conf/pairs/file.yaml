# Your own pairs: pairs=file pairs.path=FILE, or a URL. docs/data.md gives the formats.
name: file
path: ???
form: raw
resample: null
