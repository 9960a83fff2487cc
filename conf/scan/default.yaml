by: [task, model]  # the rates have a row for each combination: of these, item, epoch, file, added, or the records' own fields and metadata
pair_by: null  # the field that an item's variants share, if their ids differ
baseline: null  # a value of one of those fields, to compare its others with. null: all pairs of up to 8 values, or else the commonest
confirm: null  # a second judge, such as api, for the flagged turns and a sample of the rest. Its settings are scan.confirm.model and so on
confirm_share: 0.03  # of the transcripts, which it reads whole; at least 50
fail_above: null  # exit with status 3 if a rate's interval lies above this
before: null  # a file or folder with an earlier run of the same items, to compare with
score: null  # which score to take, where a log has several. null chooses one for each file, and the scan names it
fields:  # the columns of a layout that scan does not know, as in 'scan.fields={prompt:question,response:result.text}'
  messages: null  # a whole conversation
  system: null
  prompt: null
  reasoning: null
  response: null
  id: null  # of the item, which its epochs share
  epoch: null
  task: null
  model: null
measure_judge: false  # measure another judge than the default on 160 short, model-labelled outputs
shown: null  # the most flags in the page. null shows all
to_label: 100  # transcripts that the page offers for labelling
viewer: http://127.0.0.1:7575  # where `inspect view` runs, for the page's links
