# How does the risk grow as the target bends? Run it with `ladder run examples/family_of_targets.yaml`.
experiments:
  family_of_targets:
    description: tanh(a·x) from nearly straight to sharply bent, with the knots over each rung's domain or on its band.
    target: tanh(a*x)
    samples: 1e4
    width: 32
    budget: 200
    show: [risk]
    sweep:
      parameters.a: [0.25, 0.5, 1, 2]
      knots: [domain, band]
      seed: {count: 5}
