# How fast does the risk fall with n under added noise? Run it with `ladder run examples/rate_under_noise.yaml`.
experiments:
  rate_under_noise:
    description: Risk against n under added noise, with the width growing as the cube root of n, beside other regressors.
    noise_sd: 0.01 + 0.02*abs(x)
    alpha: 1
    depth: 3
    width: n**(1/3)       # a step function's error is then of the order of the noise in each of its cells
    budget: 200
    peers: true
    show: [risk]
    sweep:
      samples: {log: [1e3, 1e5, 5]}
      seed: {count: 5}
