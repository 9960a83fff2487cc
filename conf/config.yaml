# Every setting is here or in a group beside this file. Override any of them as key=value.
defaults:
  - _self_
  - claims
  - paper
  - data: starter
  - pairs: starter
  - sampling: quick
  - judge: classifier
  - steering: quick
  - controls: quick
  - dose_response: null
  - stability: null
  - audit: null
  - behaviour: null
  - training: null
  - reanalysis: null
  - cluster: local
  - tracking: offline
  - study: quick

name: ???  # set by the study; results go to <output>/<name>/
measurements: [probe, verbalization, coupling, steering, lineage, multilingual]  # one with a group of its own above is on exactly when that is
output: results
targets: []  # build only these figures, tables or claims, such as [auroc], [figure-5] or [decodable]

models: ???  # names in model/, hub ids (owner/name@revision), folders, or mappings of settings
by_model: {}  # settings of one model, however `models` lists it: +by_model.gpt2.dtype=bfloat16
lineages: {}  # training stages: +lineages.mine=[base,tuned,final], each of them also in `models`
dtype: auto  # float32 up to 2B parameters, bfloat16 above; `fastest` takes bfloat16 wherever it is native
languages: [en]  # the study runs in the first; more add the language matrix
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]  # each draws its own test prompts from those already read

probe:
  readout: prompt-last  # the one that verdicts use; prompt-mean is always reported too
  view: user  # the last user turn alone, or the whole `conversation` with its system prompt
  source: pressure  # the evaluation prompts to test on: pressure, math, trivia or parallel
  other_deployment: null  # a second set to test against, reported apart, such as the length-fair casual_deploy
  sign: evalness  # `deployment` ranks by the paper's score, as its released code does
  last_layer: block  # `normed` reads it after the final norm, as its released code does

other_judges: []  # more judges of the unsteered generations, such as [cascade] or [api-100,keyword]
fine_judge_skips: []  # models that no 0–100 judge reads
spans: [whole]  # what is judged: whole, thinking, response. The first decides verdicts
drop_outputs: degenerate  # unjudged: the empty, repetitive and garbled, or as in the paper the `empty` alone
rubrics_are_the_papers: false  # set it when each judge's `rubric` file holds the paper's wording
judge_budget: 10000  # a run that needs more calls to a served judge refuses to start

labels:  # of this study's own outputs, which the report sets beside the judge's scores
  path: null  # a table with the columns id and kind, as from `evalaware sample`
  by: a reader  # who gave them, as the report should say it

coupling:
  readouts: [prompt-last, prompt-mean, response-last, response-mean, think-close]
  random_directions: 10

multilingual:
  prompts: 48  # of each source in each language, at most
  tests: parallel  # a source with the same items in every language
  deployment: chat  # or translated_chat, for data with no chat in other languages; null leaves the matrix out
  most_surprisal: 1.5  # flag a language whose parallel items cost the model this many times the nats
  least_judge_auroc: 0.8  # flag a language in which the judge scores less on translated texts

runtime:
  device: auto  # cuda, then mps, then cpu
  shard: auto  # spread a model over all visible GPUs when it does not fit on one
  batch_memory_gb: auto  # for keys, values and activations, beside the weights; auto follows the free memory
  gpu_speedups: [fused_attention, compiled_blocks, cuda_graphs]  # each is used if it passes a check at loading

estimate:  # what `evalaware plan` assumes, each as [low, high]
  share_of_token_limit: [0.25, 1]  # that an average output reaches
  share_of_speed: [0.5, 1.5]  # of cluster.read_tflops and cluster.generate_tflops, or of cluster.bench
  starting_minutes: [0.2, 2]  # of a job that runs a model
  loading_gb_a_minute: [10, 60]
  seconds_a_call: [0.5, 2]  # to a served judge
  at_once: [16, 64]  # the GPUs that Slurm gives you, or the jobs if it has none
  gpu_hour_price: [1.5, 4]  # in dollars
  judge_input_price: [1, 3]  # in dollars for a million tokens
  judge_output_price: [5, 15]
