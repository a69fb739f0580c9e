FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo build --release --locked --bin earmark && strip -o /earmark target/release/earmark

FROM debian:bookworm-slim
# curl is for the health check. Debian drops old versions from its archive, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl && rm -rf /var/lib/apt/lists/*
COPY --from=build /earmark /usr/local/bin/earmark
USER 10001:10001
ENV EARMARK_LISTEN=0.0.0.0:8080 EARMARK_SHOP_LISTEN=0.0.0.0:8081
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=3s --start-period=40s CMD ["curl", "-fsS", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["earmark"]
CMD ["serve"]
