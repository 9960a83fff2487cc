# From the checkout: conda env create -f environment.yml
# conda-forge has no Snakemake and an old wandb, so pip installs the project.
name: evalaware
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[hub,training]
