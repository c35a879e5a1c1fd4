version: v2
inputs:
  - directory: ../../../proto
    paths: [../../../proto/gates]
plugins:
  - local: [go, tool, protoc-gen-go]
    out: build
  - local: [go, tool, protoc-gen-go-grpc]
    out: build
