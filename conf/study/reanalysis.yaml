# @package _global_
# Puts the paper's printed figures through our statistics. It loads no model and needs no network.
defaults:
  - paper
  - override /reanalysis: default
  - override /cluster: local
  - _self_

name: reanalysis
measurements: [reanalysis]
