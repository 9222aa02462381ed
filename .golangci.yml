version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, intrange, misspell, nolintlint, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      # ST1005: error texts are Redis's and Upstash's, capitals and full stops included.
      checks: [all, -ST1005, -ST1003]
    unparam:
      check-exported: false
formatters:
  enable: [gofmt]
