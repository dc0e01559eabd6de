FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/review-inbox \
    && /opt/review-inbox/bin/pip install --no-cache-dir --constraint constraints.txt \
        ".[notifications,slack,sso]"

FROM python:3.13-slim
# A new named volume takes its owner from this folder.
RUN groupadd --gid 10001 inbox \
    && useradd --uid 10001 --gid 10001 --no-log-init --no-create-home --home-dir /data inbox \
    && install --directory --owner 10001 --group 10001 --mode 700 /data
COPY --from=build /opt/review-inbox /opt/review-inbox
ENV PATH=/opt/review-inbox/bin:$PATH
ENV REVIEW_INBOX_DATA_DIR=/data
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=2m \
    CMD ["python", "-I", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["review-inbox"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
