# Build it from the repository's root: docker build --file docker/Dockerfile --tag casemanager .
FROM python:3.11-slim AS build
# On Linux, PyPI's torch brings several gigabytes of CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_CONSTRAINT=/source/constraints.txt PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY constraints.txt .
RUN python -m venv /app && /app/bin/pip install --no-deps --index-url "$TORCH_INDEX" torch
COPY . .
RUN /app/bin/pip install . \
    && rm -rf /app/lib/python*/site-packages/torch/include /app/lib/python*/site-packages/torch/test

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home casemanager && install --directory --owner casemanager --mode 700 /data
COPY --from=build /app /app
ENV PATH=/app/bin:$PATH CASEMANAGER_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["casemanager", "serve", "--host", "0.0.0.0"]
