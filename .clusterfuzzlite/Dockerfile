FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends \
    ninja-build libcli11-dev libfmt-dev nlohmann-json3-dev libpugixml-dev
COPY . $SRC/assoc
WORKDIR $SRC/assoc
COPY .clusterfuzzlite/build.sh $SRC/
