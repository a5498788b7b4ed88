FROM rust:1.95-slim-trixie AS build
WORKDIR /source
COPY . .
RUN cargo xtask dist

# It has a shell, as a GitLab job needs one. The certificates are for servers and URLs with a public authority.
FROM debian:trixie-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /source/target/unpacked/kube* /usr/local/bin/
COPY --from=build /source/target/unpacked/LICENSE* /usr/share/doc/kubesettle/
USER 65532:65532
ENTRYPOINT ["kubesettle"]
