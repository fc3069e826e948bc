FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=(devel)
RUN CGO_ENABLED=0 go build -trimpath -o /reconctl \
    -ldflags "-s -w -X $(go list -m)/internal/base/version.stamped=$VERSION" ./cmd/reconctl

# The image has no PostgreSQL: give it one by RECONCTL_DATABASE_URL, as compose.yaml does.
FROM debian:stable-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /reconctl /usr/local/bin/reconctl
USER 1000:1000
WORKDIR /config
ENV RECONCTL_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["reconctl"]
CMD ["serve"]
