package connect

import (
	"testing"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/credentials"
)

func TestCommands(t *testing.T) {
	udp, web, high := credentials.Port{Port: 53, Protocol: "UDP"}, credentials.Port{Port: 80, Protocol: "TCP"}, credentials.Port{Port: 60000, Protocol: "TCP"}
	for _, c := range []struct {
		group  string
		advice *cozyv1.Connect
		ports  []credentials.Port
		want   string
	}{
		{appsv1.DefaultGroup, nil, []credentials.Port{udp}, ""},
		{appsv1.DefaultGroup, nil, []credentials.Port{udp, web}, "chandler port-forward site/a 10080:80 -n ns\nchandler credentials site/a -n ns\n"},
		{"example.com", nil, []credentials.Port{high},
			"chandler port-forward site/a 60000:60000 -n ns --apps-group example.com\nchandler credentials site/a -n ns --apps-group example.com\n"},
		{appsv1.DefaultGroup, &cozyv1.Connect{Forward: "8080:http", Command: "curl localhost:8080"}, []credentials.Port{web},
			"chandler port-forward site/a 8080:http -n ns\neval \"$(chandler credentials site/a -n ns -o env)\"\ncurl localhost:8080\n"},
	} {
		app := &appsv1.Application{}
		app.APIVersion, app.Kind, app.Namespace, app.Name = c.group+"/v1", "Site", "ns", "a"
		got := ""
		for _, command := range Commands(app, c.advice, []credentials.Service{{Ports: c.ports}}) {
			got += command.Value + "\n"
		}
		if got != c.want {
			t.Errorf("got:\n%swant:\n%s", got, c.want)
		}
	}
}
