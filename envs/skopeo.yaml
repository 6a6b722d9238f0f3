# Writes the OCI images.
channels:
  - conda-forge
dependencies:
  - skopeo 1.22.*
