# How to read a rule. Its function in the package has the same name, and `step` looks up its job in the study:
#   step.reads("x")  the outputs of rule x that this job needs: which shards, pair sets or judges the config calls for
#   step.software    what loading the model needs: its weights, its own packages, and the adapters from fine_tune
#   step.config      the frozen config, which counts as changed only for a job whose outputs are outdated or damaged
#   step.params      its settings, with a hash of them, of its inputs and of its code
# A rule whose output is a .json file keeps its work in the cache, and that file names the artifacts.
# {variant} is `main` unless a study measures under other settings too, and {shard} cuts work to the wall time.


pathvars:
    study=studies.folder(),
    steps="<study>/steps",


wildcard_constraints:
    **dict.fromkeys(["model", "variant", "source", "language", "pairs", "prompts", "task"], "[^/]+"),
    shard=r"\d+",


JOB = "python3 -P {params.job:q} {resources.gpu} {resources.attempt} 2>&1 | tee {log:q}"
