# Any image with Go, a shell and CA roots will do.
ARG BUILDER_IMAGE=golang:1.26

# Go cross-compiles, so the builder needs no emulation.
FROM --platform=$BUILDPLATFORM $BUILDER_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION REVISION
RUN GOARCH=$TARGETARCH scripts/build /out/pvestack_exporter

FROM scratch
ARG VERSION REVISION
LABEL org.opencontainers.image.title="pvestack_exporter" \
      org.opencontainers.image.description="Prometheus exporter for Kubernetes, and game servers on it, on Proxmox VE" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/pvestack_exporter /src/LICENSE /
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
EXPOSE 10221
ENTRYPOINT ["/pvestack_exporter"]
