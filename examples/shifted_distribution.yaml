# What if the model is tested where it had few samples? Run it with `ladder run examples/shifted_distribution.yaml`.
experiments:
  shifted_distribution:
    description: Trained on a power law that favours small x more and more, and tested on x spread evenly.
    test_distribution: "1"
    samples: 1e4
    width: 32
    budget: 200
    show: [risk]
    sweep:
      alpha: [0, 1, 2, 3, 4]
      seed: {count: 8}
