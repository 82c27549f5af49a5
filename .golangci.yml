version: "2"

run:
  tests: true
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [depguard, errorlint, revive, unconvert, unparam]

  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]

    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments

    # The arrows between the top-level folders. The longest matching prefix decides.
    depguard:
      rules:
        lang:
          list-mode: lax
          files: ["${base-path}/lang/**", "${base-path}/internal/dec/**"]
          allow:
            - github.com/ibscript/ibscript/lang
            - github.com/ibscript/ibscript/internal/dec
            - github.com/ibscript/ibscript/internal/handle
            - github.com/ibscript/ibscript/internal/parallel
            - github.com/ibscript/ibscript/internal/prefetch
            - github.com/ibscript/ibscript/internal/pyformat
            - github.com/ibscript/ibscript/internal/testenv
            - github.com/ibscript/ibscript/internal/textfile
            - github.com/ibscript/ibscript/internal/wallclock
          deny:
            - pkg: github.com/ibscript/ibscript
              desc: lang imports no other folder
        hw:
          list-mode: lax
          files: ["${base-path}/hw/**"]
          allow:
            - github.com/ibscript/ibscript/hw
            - github.com/ibscript/ibscript/internal/handle
            - github.com/ibscript/ibscript/internal/outfile
            - github.com/ibscript/ibscript/internal/testenv
            - github.com/ibscript/ibscript/internal/textfile
          deny:
            - pkg: github.com/ibscript/ibscript
              desc: hw imports no other folder
        scripts:
          list-mode: lax
          files: ["${base-path}/scripts/**"]
          allow:
            - github.com/ibscript/ibscript/scripts
            - github.com/ibscript/ibscript/internal/testenv
          deny:
            - pkg: github.com/ibscript/ibscript
              desc: scripts imports no other folder
        runtime:
          list-mode: lax
          files: ["${base-path}/runtime/**", "${base-path}/internal/event/**"]
          allow:
            - github.com/ibscript/ibscript/runtime
            - github.com/ibscript/ibscript/lang
            - github.com/ibscript/ibscript/hw
            - github.com/ibscript/ibscript/internal/
          deny:
            - pkg: github.com/ibscript/ibscript
              desc: runtime knows no protocol, and imports only lang and hw
        stdlib:
          list-mode: lax
          files: ["${base-path}/stdlib/**"]
          allow:
            - github.com/ibscript/ibscript/stdlib
            - github.com/ibscript/ibscript/runtime
            - github.com/ibscript/ibscript/lang
            - github.com/ibscript/ibscript/hw
            - github.com/ibscript/ibscript/scripts
            - github.com/ibscript/ibscript/internal/
          deny:
            - pkg: github.com/ibscript/ibscript
              desc: stdlib imports only lang, hw, runtime and the shipped scripts
        trace:
          list-mode: lax
          files: ["${base-path}/trace/**", "!$test"]
          allow:
            - github.com/ibscript/ibscript/trace
            - github.com/ibscript/ibscript/runtime
            - github.com/ibscript/ibscript/lang
            - github.com/ibscript/ibscript/hw
            - github.com/ibscript/ibscript/internal/
          deny:
            - pkg: github.com/ibscript/ibscript
              desc: trace knows no protocol, and imports only lang, hw and runtime
        product:
          list-mode: lax
          files: ["!$test"]
          deny:
            - pkg: github.com/ibscript/ibscript/internal/testenv
              desc: testenv is for tests

  exclusions:
    rules:
      # Closing what was only read cannot lose data. Writers close explicitly and check.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'
      # An example that cleans up after itself.
      - linters: [errcheck]
        path: example_test\.go
        source: '^\s*defer os\.RemoveAll'
      # Package handle reaches these through a type parameter, which the linter cannot follow.
      - linters: [unused]
        text: 'Handle is unused'

formatters:
  enable: [gofmt]
