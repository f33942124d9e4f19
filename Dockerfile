FROM python:3.11-slim-trixie

# backup and restore call pg_dump and pg_restore, whose version must match the server's.
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-client-17 && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[s3]" && rm -rf /source \
    && useradd --create-home composer && install -d -o composer /data

USER composer
ENV COMPOSER_DATA_DIR=/data
EXPOSE 8000
ENTRYPOINT ["command-composer"]
CMD ["web", "--host", "0.0.0.0"]
