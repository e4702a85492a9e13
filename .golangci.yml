version: "2"
run:
  timeout: 20m
  build-tags: [long]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, unconvert, usestdlibvars]
  settings:
    # Imports point down the table in docs/architecture.md. Each rule forbids one package to all that lie below it.
    depguard:
      rules:
        cli:
          files: ["**/internal/{sandbox,console,install,operate,status,rollout,credentials,define,evolve,server,controller,backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/cli, desc: &up "imports point down the table in docs/architecture.md"}]
        sandbox:
          files: ["**/internal/{console,install,operate,status,rollout,credentials,define,evolve,server,controller,backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/sandbox, desc: *up}]
        console:
          files: ["**/internal/{install,operate,status,rollout,credentials,define,evolve,server,controller,backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/console, desc: *up}]
        install:
          files: ["**/internal/{operate,status,rollout,credentials,define,evolve,server,controller,backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/install, desc: *up}]
        operate:
          files: ["**/internal/{status,rollout,credentials,define,evolve,server,controller,backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/operate, desc: *up}]
        status:
          files: ["**/internal/{rollout,credentials,define,evolve,server,controller,backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/status, desc: *up}]
        rollout:
          files: ["**/internal/{credentials,define,evolve,server,controller,backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/rollout, desc: *up}]
        credentials:
          files: ["**/internal/{define,evolve,server,controller,backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/credentials, desc: *up}]
        define:
          files: ["**/internal/{evolve,server,controller,backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/define, desc: *up}]
        evolve:
          files: ["**/internal/{server,controller,backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/evolve, desc: *up}]
        server:
          files: ["**/internal/{controller,backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/server, desc: *up}]
        controller:
          files: ["**/internal/{backup,protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/controller, desc: *up}]
        backup:
          files: ["**/internal/{protection,ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/backup, desc: *up}]
        protection:
          files: ["**/internal/{ownership,history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/protection, desc: *up}]
        ownership:
          files: ["**/internal/{history,billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/ownership, desc: *up}]
        history:
          files: ["**/internal/{billing,tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/history, desc: *up}]
        billing:
          files: ["**/internal/{tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/billing, desc: *up}]
        conversion-webhook:
          files: ["**/internal/{tenancy,release,definition,conversion,values,certs,kube,terminal,resident}/**", "!**/conversion/webhook/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/conversion/webhook, desc: *up}]
        tenancy:
          files: ["**/internal/{release,definition,conversion,values,certs,kube,terminal,resident}/**", "!**/conversion/webhook/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/tenancy, desc: *up}]
        release:
          files: ["**/internal/{definition,conversion,values,certs,kube,terminal,resident}/**", "!**/conversion/webhook/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/release, desc: *up}]
        definition:
          files: ["**/internal/{conversion,values,certs,kube,terminal,resident}/**", "!**/conversion/webhook/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/definition, desc: *up}]
        conversion:
          files: ["**/internal/{values,certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/conversion, desc: *up}]
        values:
          files: ["**/internal/{certs,kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/values, desc: *up}]
        certs:
          files: ["**/internal/{kube,terminal,resident}/**", "!$test"]
          deny: [{pkg: github.com/chandler-io/chandler/internal/certs, desc: *up}]
  exclusions:
    presets: [std-error-handling]
    rules:
    - {linters: [misspell], text: Creater} # as Kubernetes spells its interface
    - {path: internal/server/https/, text: 'SA1019: (http2|h2)\.'} # net/http has no way to wrap a connection; k8s.io/apiserver uses these too
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
