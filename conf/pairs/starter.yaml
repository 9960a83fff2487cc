# Sixteen model-written pairs, in the study's first language.
name: starter
path: null  # the language's own file
model_written: false  # without a path, the language says who wrote its file
form: raw  # bare text; `templated` as a user turn with the generation prompt; `open` as one read at its colon
resample: null  # a seed draws the pairs again, with replacement
