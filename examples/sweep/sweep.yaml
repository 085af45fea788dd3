method: bayes
metric:
  name: loss
  goal: minimize
run_cap: 16
early_terminate:
  type: hyperband
  min_iter: 2
program: model/train.sh
command:
  - ${env}
  - sh
  - ${program}
  - ${args_no_hyphens}
parameters:
  lr:
    distribution: log_uniform_values
    min: 1e-5
    max: 1
  layers:
    min: 1
    max: 8
  optimizer:
    values: [adam, sgd]
