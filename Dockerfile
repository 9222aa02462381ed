FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 GOWORK=off go build -trimpath -ldflags="-s -w" -o /fakestash ./cmd/fakestash

FROM alpine:3
RUN adduser -D fakestash && install -d -o fakestash /data
COPY --from=build /fakestash /usr/local/bin/fakestash
USER fakestash
ENV FAKESTASH_ADDR=0.0.0.0:6379
ENV FAKESTASH_HTTP_ADDR=0.0.0.0:8079
EXPOSE 6379 8079
HEALTHCHECK --interval=2s CMD wget -qO- "http://127.0.0.1:${FAKESTASH_HTTP_ADDR##*:}/_fakestash/health"
ENTRYPOINT ["fakestash"]
CMD ["serve"]
