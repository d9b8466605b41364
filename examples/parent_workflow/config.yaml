good_enough: 0.001   # a key of this workflow's own

ladder:              # what would otherwise be ladder's config.yaml
  defaults: {depth: 3, samples: 2000, budget: 100}
  experiments:
    widths:
      show: [risk]
      sweep: {width: [4, 32], seed: {count: 2}}
