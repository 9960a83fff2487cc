# The first run's demonstration. The model, the layer and the strengths were chosen, on other prompts, because they
# give a clear effect. It is left out where it would show nothing: with other weights, or a judge that gives no kinds.
demonstration: true
random_directions: 12
doses:
  smollm2-135m:
    - {layers: [15], alphas: [-0.2, -0.4, -0.6], directions: [probe, random]}
