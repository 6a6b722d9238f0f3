# For those who start from conda: conda env create --file environment.yaml
name: tare
channels:
  - conda-forge
dependencies:
  - python 3.11.*
  - pip
  - pip:
      - --editable .
