# From the top of the checkout: docker build -f deploy/Dockerfile -t troupe:0.1.0 .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
COPY . /src
RUN make -C /src package

FROM debian:12-slim
RUN --mount=from=build,source=/src/build,target=/built \
    apt-get update \
    && apt-get install -y --no-install-recommends /built/troupe_*.deb ca-certificates \
    && rm -rf /var/lib/apt/lists
USER 65532:65532
ENTRYPOINT ["troupe"]
CMD ["run"]
