package main

import (
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// standIn has an upstream image's name, and its program at the same path with the same user. It may lack what the
// original has, such as an entry point script, but has nothing that the original lacks: what runs here must run there.
type standIn struct {
	name   string
	config v1.Config
	layers []source
}

const debianPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

var standIns = map[string]standIn{
	"debian": {
		name:   "docker.io/library/debian:bookworm-slim",
		config: v1.Config{Env: []string{debianPath}, Cmd: []string{"bash"}},
		layers: []source{debian, accounts()},
	},
	"postgres":    postgres("17", "10"),
	"postgres-15": postgres("15", "18"),
	"redis": {
		name: "docker.io/library/redis:7.2-bookworm",
		config: v1.Config{
			Env:        []string{debianPath},
			Cmd:        []string{"redis-server"},
			Volumes:    map[string]struct{}{"/data": {}},
			WorkingDir: "/data",
		},
		layers: []source{debian, condaForge("/usr/local", "redis-server", "7.2.11"), accounts(account{"redis", 999, "/home/redis"})},
	},
	"victoria-metrics": {
		name:   "docker.io/victoriametrics/victoria-metrics:v1.151.0",
		config: v1.Config{Entrypoint: []string{"/victoria-metrics-prod"}},
		layers: []source{pinnedProgram("victoria-metrics-static", "/victoria-metrics-prod")},
	},
}

func postgres(major, minor string) standIn {
	prefix := "/usr/lib/postgresql/" + major
	return standIn{
		name: "docker.io/library/postgres:" + major + "-bookworm",
		config: v1.Config{
			Env:        []string{debianPath + ":" + prefix + "/bin", "PG_MAJOR=" + major, "PGDATA=/var/lib/postgresql/data", "LANG=C.UTF-8"},
			Cmd:        []string{"postgres"},
			Volumes:    map[string]struct{}{"/var/lib/postgresql/data": {}},
			StopSignal: "SIGINT",
		},
		layers: []source{
			debian,
			condaForge(prefix, "postgresql", major+"."+minor),
			accounts(account{"postgres", 999, "/var/lib/postgresql"}),
		},
	}
}
