# Each merit that the paper claims in Section 1.2, measured, and then the ladder that is told nothing. Run it with `make study`.
results: results
reproduce_paper: true

experiments:
  levels:
    description: "Merit 1, interpretable levels: is each level the target's dilation?"
    show: [run]
    sweep:
      seed: {count: 10}

  risk_against_n:
    description: The paper's sets and the tight ones, each at its own temperature and at 0.
    show: [risk]
    labels: {samples: n, method: [paper, paper at temperature 0, tight, tight at temperature 0]}
    sweep:
      samples: {log: [1e2, 1e6, 9]}
      method: {zip: {preset: [paper, paper, tight, tight], temperature: [null, 0, null, 0]}}
      seed: {count: 5}

  baselines:
    description: Other regressors on the same samples, without noise and with it.
    peers: [linear interpolation, spline of y/x, gaussian process, polynomial]
    show: [risk]
    sweep:
      samples: [1e3, 1e4, 1e5]
      preset: [tight, gaussian]
      noise: [0, 0.02]
      seed: {count: 5}

  paper_precision:
    description: Does any η or τ, which the paper leaves free, rescue its constants?
    preset: paper
    show: [risk]
    sweep:
      precision: [0.003, 0.01, 0.03, 0.1, 0.3, 1]
      width: [4, 16, 64, 256]
      seed: {count: 3}

  paper_range:
    description: Does a smaller range R, or another α, rescue them?
    preset: paper
    show: [risk]
    sweep:
      x_max: [0.125, 0.25, 0.5, 1]
      alpha: [1, 2, 4]
      samples: [1e4, 1e6]
      seed: {count: 3}

  ladder_or_flat:
    description: Five levels of 65 weights against one level of 325, on the same range with the same h_0.
    x_min: 0.03125
    show: [scales, risk]
    sweep:
      model: {zip: {depth: [5, 1], width: [64, 324], budget: [400, 2000]}}
      samples: [1e3, 1e5]
      seed: {count: 30}

  temperature:
    description: How warm may a level be? Corollary 2's schedule and the corrected one are marked.
    show: [risk]
    sweep:
      temperature: [0, 1e-12, 1e-11, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, corollary2, corrected]
      seed: {count: 5}

  width:
    description: Risk against the width of each layer.
    show: [risk]
    sweep:
      width: [4, 8, 16, 32, 64, 128, 256, 512]
      samples: [1e3, 1e5]
      seed: {count: 3}

  depth:
    description: Risk against depth at the fixed range R/ε = 32, with the knots over each rung's domain or on its band.
    x_min: 0.03125
    show: [risk]
    sweep:
      depth: [1, 2, 3, 5, 8, 12, 20, 30]
      knots: [domain, band]
      seed: {count: 3}

  inference:
    description: "Merit 2, cheaper inference: small x leaves the ladder early."
    depth: 20
    base: linear
    width: 32
    budget: 100
    samples: 1e4
    timing: true
    show: [speed]
    sweep:
      alpha: [0.5, 1, 1.1, 1.25, 1.5, 2, 3]
      seed: {count: 3}

  inference_or_flat:
    description: The same ladder at α = 1, against one level of more and more knots on the same range.
    x_min: 9.5367431640625e-7   # 2^-20
    alpha: 1
    base: linear
    samples: 1e4
    timing: true
    show: [risk]
    labels: {model: ["20 levels of 32", "1 of 32", "1 of 128", "1 of 512"]}
    sweep:
      model: {zip: {depth: [20, 1, 1, 1], width: [32, 32, 128, 512], budget: [100, 100, 200, 400]}}
      seed: {count: 3}

  small_range:
    description: The ladder that the next experiment grows. Its five levels reach R = 0.25.
    x_max: 0.25
    show: [risk]
    sweep:
      seed: {count: 10}

  grown_or_whole:
    description: "Merit 3, one user's model trains the next: two levels added to that ladder, against seven trained afresh."
    depth: 7
    show: [scales]
    sweep:
      start_from: [null, small_range]
      seed: {count: 10}

  users:
    description: "Merits 3 and 4: one ladder serves a user for every scale, and a stopped run is still of use."
    depth: 10
    alpha: 1
    timing: true
    show: [users]
    sweep:
      seed: {count: 3}

  bounds_against_n:
    description: "Merit 5, stronger guarantees: every bound against n, under each bound's own schedule."
    show: [bounds]
    sweep:
      samples: {log: [1e3, 1e6, 4]}
      temperature: [corollary2, corrected, null]
      seed: {count: 3}

  bounds_against_alpha:
    description: The same against α.
    show: [bounds]
    sweep:
      alpha: [1, 1.5, 2, 3, 4, 5, 6.5, 8]
      temperature: [corollary2, corrected, null]
      seed: {count: 3}

  bounds_steep:
    description: Two levels, α = 8 and a class that holds the true rungs, where eq. 29's conditions are all met.
    depth: 2
    alpha: 8
    layer: finite
    width: 8
    show: [bounds]
    sweep:
      samples: {log: [1e1, 1e5, 5]}
      temperature: [corollary2, corrected]
      seed: {count: 10}

  map_dimension:
    description: "gaussian on random maps, against the dimension: five levels of 200 bumps, or one level of 1,000."
    <<: &maps {preset: gaussian, target: random, samples: 2000, x_min: 0.03125, evaluation_points: 512, show: [risk]}
    labels: &ladder_or_flat {model: [five revised levels, five frozen levels, one frozen level]}
    sweep:
      dimension: [1, 2, 4, 8, 16]
      model: &models {zip: {depth: [5, 5, 1], width: [200, 200, 1000], revise: [true, false, false]}}
      noise: [0, 0.02]
      seed: {count: 5}

  map_noise:
    description: The same in the plane, against the noise.
    <<: *maps
    dimension: 2
    labels: *ladder_or_flat
    sweep:
      noise: [1e-6, 1e-4, 1e-3, 1e-2, 1e-1]
      model: *models
      seed: {count: 5}

  map_depth:
    description: The same 1,000 bumps shared among more and more frozen levels, placed by the evidence or only on each layer's input.
    <<: *maps
    dimension: 2
    revise: false
    labels: {levels: ["1", "2", "5", "10"], knots: [placed by the evidence, on the layer's input]}
    sweep:
      levels: {zip: {depth: [1, 2, 5, 10], width: [1000, 500, 200, 100]}}
      knots: [null, domain]
      noise: [0, 0.02]
      seed: {count: 5}

  map_exit:
    description: Early exit from five revised levels, against one revised level of the same accuracy.
    <<: *maps
    dimension: 4
    noise: 0.02
    timing: true
    sweep:
      depth: [5, 1]
      seed: {count: 3}

  every_scale:
    description: "Maps with structure at every scale: ‖x‖^power·x, turned by half of log‖x‖. Is a ladder the right tool?"
    preset: gaussian
    target:
      - (x1**2 + x2**2)**(power/2)*(x1*cos(log(x1**2 + x2**2)/4) - x2*sin(log(x1**2 + x2**2)/4))
      - (x1**2 + x2**2)**(power/2)*(x1*sin(log(x1**2 + x2**2)/4) + x2*cos(log(x1**2 + x2**2)/4))
    parameters: {power: 0}
    x_min: 0.0009765625   # 2^-10
    alpha: 1
    samples: 800
    noise: 0.02
    evaluation_points: 256
    peers: [gaussian process, polar process, polynomial]
    show: [risk]
    labels: {model: [ten revised levels, ten frozen levels, one frozen level]}
    sweep:
      parameters.power: [-0.5, -0.25, 0]
      model: {zip: {depth: [10, 10, 1], revise: [true, false, false]}}
      seed: {count: 5}
