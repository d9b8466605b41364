# How far must the target bend before training pays? Run it with `ladder run examples/family_of_targets.yaml`.
experiments:
  family_of_targets:
    description: tanh(a·x) from nearly straight to sharply bent, learned from a few noisy samples and from more.
    target: tanh(a*x)
    noise_sd: 0.01
    width: 32
    budget: 200
    show: [risk]
    sweep:
      parameters.a: [0.25, 0.5, 1, 2]
      samples: [300, 10000]
      seed: {count: 8}
