# docs/running.md says how to use this image.
FROM rust:1-slim-bookworm AS rust

FROM python:3.13-bookworm AS build
ENV RUSTUP_HOME=/usr/local/rustup CARGO_HOME=/usr/local/cargo PATH=/usr/local/cargo/bin:$PATH
COPY --from=rust /usr/local/rustup /usr/local/rustup
COPY --from=rust /usr/local/cargo /usr/local/cargo
WORKDIR /source
COPY Cargo.toml Cargo.lock pyproject.toml README.md ./
COPY rust rust
COPY python python
RUN python -m venv /opt/whyrec && /opt/whyrec/bin/pip install --no-cache-dir '.[serve,excel,report]'

FROM python:3.13-slim-bookworm
COPY --from=build /opt/whyrec /opt/whyrec
RUN useradd --create-home --uid 1000 whyrec && install -d -o whyrec /data
ENV PATH=/opt/whyrec/bin:$PATH
USER whyrec
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=10)"]
ENTRYPOINT ["whyrec"]
CMD ["serve", "--host", "0.0.0.0"]
