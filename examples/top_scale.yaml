# Does a ladder beat flat learners on the rare large scales? Run it with `ladder run examples/top_scale.yaml`.
experiments:
  top_scale:
    description: The risk on the largest scale, whose samples grow rarer with α, for the frozen ladder and for three flat learners.
    preset: gaussian
    target: random
    revise: false
    dimension: 2
    samples: 1000
    evaluation_points: 512
    peers: [gaussian process, neural network, 5 neighbours]
    show: [top]
    labels: {alpha: α, chained: [ladder, "ladder, not chained"], noise: [no noise, 2% noise]}
    sweep:
      alpha: [1, 1.5, 2, 2.5]
      chained: [true, false]
      noise: [0, 0.02]
      seed: {count: 10}
