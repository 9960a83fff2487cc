# Snakemake reads this for every run of the Snakefile beside this folder.
keep-going: true  # one model that fails must not stop the others
scheduler: greedy
resources: {callers: 1}  # one job at a time calls an API, so that its `concurrency` bounds the whole run
# A run that was killed needs no cleaning: the cache has a lock that cannot go stale, and jobs resume.
nolock: true
rerun-incomplete: true
