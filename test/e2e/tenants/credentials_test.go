package tenants

import (
	"encoding/json"
	"strings"
	"testing"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/credentials"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

func TestCredentialsCommand(t *testing.T) {
	t.Parallel()
	defineKind(t, "Site", "secrets: {include: [{resourceNames: [login]}]}\n  services: {include: [{}]}\n  ingresses: {include: [{}]}")
	namespace := newTenant(t, cozyv1.RootTenant, "sites", "")
	apps.Order(t, env, "Site", namespace, "empty", objects())
	app := apps.Order(t, env, "Site", namespace, "shop", objects(secret("name: login"), secret("name: hidden"),
		"{apiVersion: v1, kind: Service, metadata: {name: site-shop}, spec: {ports: [{port: 80}]}}",
		"{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: site-shop}, spec: {rules: [{host: shop.example}]}}"))
	waitResources(t, app, "Secret/login", "Service/site-shop", "Ingress/site-shop")
	as := func(role string, args ...string) testenv.Cmd {
		return env.ChandlerCmd(append([]string{"credentials", "-n", namespace}, args...)...).
			Env("KUBECONFIG=" + env.KubeconfigFor(t, "someone", namespace+"-"+role))
	}

	host := "site-shop." + namespace + ".svc"
	var got credentials.Details
	must(t, json.Unmarshal([]byte(as("use", "site/shop", "-o", "json").OK(t)), &got))
	must(t, same("JSON", credentials.Details{
		Kind: "Site", Namespace: namespace, Name: "shop",
		Secrets:   []credentials.Secret{{Name: "login", Data: map[string]string{"password": "hunter2"}}},
		Services:  []credentials.Service{{Name: "site-shop", Host: host, Ports: []credentials.Port{{Port: 80, Protocol: "TCP"}}}},
		Ingresses: []credentials.Ingress{{Name: "site-shop", URLs: []string{"http://shop.example"}}},
	}, got))
	must(t, same("env lines", "SITE_PASSWORD=hunter2\nSITE_SERVICE_HOST="+host+"\nSITE_SERVICE_PORT=80\nSITE_URL=http://shop.example\n",
		as("admin", "sites.apps.cozystack.io/shop", "-o", "env").OK(t)))
	if table := as("use", "Site/shop").OK(t); !strings.Contains(table, "hunter2") || !strings.Contains(table, host+":80") {
		t.Errorf("the table lacks the password or the endpoint:\n%s", table)
	}

	for want, cmd := range map[string]testenv.Cmd{
		"takes the use or admin role": as("view", "site/shop"),
		"exposes no credentials":      as("use", "site/empty"),
		`"none" not found`:            as("use", "pg/none"),
		"the kinds are":               as("use", "oracle/shop"),
		"KIND/NAME":                   as("use", "shop"),
		"must be table, env or json":  as("use", "site/shop", "-o", "xml"),
	} {
		if result := cmd.Run(t); result.Code == 0 || result.Stdout != "" || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: got %+v, want a failure with %q", cmd, result, want)
		}
	}
}
