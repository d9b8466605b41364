# Any key may be omitted. docs/settings.md has them all.
results: results        # where everything goes, relative to the working directory
reproduce_paper: true   # also write results/paper/: Figure 1, Example 2 and the claims table

defaults:               # every experiment starts from these
  target: tanh(x)       # f, a formula in x; for paper and tight, invertible on (-R, R), with f(0) = 0
  x_max: 1.0            # R, the end of the largest scale
  beta: 2.0             # β, the ratio between scales; or give x_min (ε), and β follows
  depth: 5              # d, the number of scales and of levels
  alpha: 2.0            # α, the power law's exponent; or give distribution, a density in x
  samples: 100000       # n
  noise: 0.0            # y = f(x)·(1 + noise·N(0,1))
  base: exact           # h_0: exact (f's dilation at γ_0) or linear (f'(0)x)
  preset: tight         # paper (Section 6 to the letter) and tight are told f; gaussian and auto are not
  seed: 0
  # width: 64           # τ, the knots of each layer
  # Over paper and tight; each takes a number, a formula in k, or {per_level: [...]}:
  # radius: 0.01*beta**k  # ρ_k
  # precision: 0.01       # η; or budget, B = ρ_k/η
  # temperature: 0        # λ_k; also corollary2 or corrected

experiments:
  main:
    description: The paper's algorithm, with each level's set fitted to its rung.
  paper_constants:
    description: The same problem with Section 6's radii and Corollary 2's temperatures.
    preset: paper
  example_2:
    description: Example 2's setting, R/ε = 10 in 20 levels, with radii that grow as β^k.
    x_min: 0.1
    depth: 20
    radius: 0.01*beta**k
    budget: 400
  sample_size:
    description: How does risk fall with n, for each preset?
    show: [risk]
    sweep:              # lists are crossed; the first is the x axis, the second gives the lines
      samples: [1e3, 1e4, 1e5]
      preset: [paper, tight, gaussian]
      seed: [0, 1, 2]
  plane:
    description: gaussian is told nothing, and learns a map of the plane.
    preset: gaussian
    target: [x1 + 0.3*sin(2*x2), x2 - 0.2*x1**2]   # p formulas in x1 … xp
    samples: 2000
    noise: 0.02
  spiral:
    description: This map turns by the same angle at every scale, which defeats a Gaussian process with one length.
    preset: gaussian
    target:
      - x1*cos(log(x1**2 + x2**2)/4) - x2*sin(log(x1**2 + x2**2)/4)
      - x1*sin(log(x1**2 + x2**2)/4) + x2*cos(log(x1**2 + x2**2)/4)
    depth: 8
    alpha: 1
    samples: 400
    noise: 0.02
    evaluation_points: 256
    peers: [gaussian process, polar process, polynomial]
  forecast:
    description: auto sees only noisy samples with x below 1, and forecasts the curve out to 4.
    preset: auto
    target: asinh(4*x)
    distribution: (1 + sign(x))/abs(x)   # positive x only, evenly in log x
    samples: 400
    noise: 0.03
    forecast: 4
  # mine:
  #   data: {file: plants.csv, x: capacity_mw, y: generation_gwh}
