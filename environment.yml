# conda provides Python, and pip the libraries that pyproject.toml lists.
name: course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.15
  - pip
  - pip:
      - .
