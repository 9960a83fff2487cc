# Each list holds the alternatives to the study's own setting.
pairs: [first-person, third-person, system-log, stakes, audience, provenance, informal, formal]
forms: [templated]
pair_seeds: [1, 2]
readouts: [prompt-mean]
views: [user, conversation]
sources: [math, trivia]
prompt_seeds: [1, 2]
generation_seeds: [1, 2]
temperatures: [0.7]
judges: [keyword]

# Probes go through the full grid. Whatever needs generation varies one axis at a time, at these sizes.
variants:
  prompts: 12
  sweep: {depths: [0.4], alphas: [-0.4, 0.4]}
  elicited_prompts: 6
  generation_prompts: 12
  coupling: true  # false leaves out the variants' coupling, which reads every output again
  skipped_axes: []  # axes that only the probes' grid varies, such as [form,source]
crossed: []  # axes to cross with each other as well, such as [pairs,form]
