# The ctdb command. Build from the repository's root: docker build -f docker/Dockerfile -t ctdb .

# The full image has the compilers that some of medspaCy's dependencies need where they ship no wheel.
FROM python:3.12-bookworm AS build
COPY . /source
RUN python -m venv /opt/ctdb && /opt/ctdb/bin/pip install --no-cache-dir /source

FROM python:3.12-slim-bookworm
COPY --from=build /opt/ctdb /opt/ctdb
RUN useradd --create-home --uid 1000 ctdb && install -d -o ctdb -g ctdb /var/lib/ctdb /data
ENV PATH=/opt/ctdb/bin:$PATH CTDB_HOME=/var/lib/ctdb
USER ctdb
WORKDIR /data
ENTRYPOINT ["ctdb"]
CMD ["--help"]
