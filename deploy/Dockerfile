# From the project's root: docker build -f deploy/Dockerfile -t risktag .
FROM python:3.11-slim AS install
COPY . /src
RUN python -m venv /opt/risktag \
    && /opt/risktag/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src

FROM python:3.11-slim
COPY --from=install /opt/risktag /opt/risktag
# The scorer is compiled for the processor that it runs on, so /tmp must be writable. Nothing else is written.
ENV PATH=/opt/risktag/bin:$PATH \
    NUMBA_CACHE_DIR=/tmp/numba \
    RISKTAG_HOST=0.0.0.0
USER 10001:10001
EXPOSE 9464
ENTRYPOINT ["risktag"]
CMD ["serve"]
