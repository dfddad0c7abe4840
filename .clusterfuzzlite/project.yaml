language: c++
# This must match the tag in the Dockerfile.
base_os_version: ubuntu-24-04
