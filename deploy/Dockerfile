# From the project's root:
#   docker build -f deploy/Dockerfile -t risktag .                          every command
#   docker build -f deploy/Dockerfile -t risktag-worker --target worker .   only what `risktag serve` needs
FROM python:3.11-slim AS install
# pip stays outside the environment, and so out of the images' /opt/risktag.
ENV PIP_PYTHON=/opt/risktag/bin/python \
    PIP_NO_CACHE_DIR=1
RUN python -m venv --without-pip /opt/risktag
WORKDIR /src
COPY . .

FROM install AS install-worker
# NumPy and Numba ship their own test suites, which take over 30 MB.
RUN pip install --constraint constraints.txt --requirement deploy/worker-packages.txt \
    && pip install --no-deps . \
    && find /opt/risktag -type d -name tests -prune -exec rm -r {} +

FROM install AS install-full
RUN pip install --constraint constraints.txt .

FROM python:3.11-slim AS run
# The scorer is compiled for the processor that it runs on, so /tmp must be writable. A worker writes nothing else.
ENV PATH=/opt/risktag/bin:$PATH \
    NUMBA_CACHE_DIR=/tmp/numba \
    RISKTAG_HOST=0.0.0.0
USER 10001:10001
EXPOSE 9464
ENTRYPOINT ["risktag"]
CMD ["serve"]

FROM run AS worker
COPY --from=install-worker /opt/risktag /opt/risktag

# The last stage is the one that is built without --target.
FROM run AS full
# A build caches the encoder that it downloads under the home folder, and user 10001 has none.
ENV HOME=/tmp
COPY --from=install-full /opt/risktag /opt/risktag
