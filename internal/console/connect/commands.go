package connect

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/credentials"
)

// localOffset moves a local port away from those that need root, and from a server of the same sort on the user's machine.
const localOffset = 10000

// Commands returns what to paste into two terminals, to reach an application from one's own machine. They hold no
// secret. The definition's advice may be nil, and without a TCP port there are none.
func Commands(app *appsv1.Application, advice *cozyv1.Connect, services []credentials.Service) []Entry {
	// The kind, the name and the namespace are all identifiers, which a shell takes as they are.
	target, flags := strings.ToLower(app.Kind)+"/"+app.Name, " -n "+app.Namespace
	if group := app.GroupVersionKind().Group; group != appsv1.DefaultGroup {
		flags += " --apps-group " + group
	}
	local, port := firstPort(services)
	if port == 0 {
		return nil
	}
	forward := fmt.Sprintf("%d:%d", local, port)
	client := Entry{Label: fmt.Sprintf("Then connect to 127.0.0.1:%d with these", local), Value: "chandler credentials " + target + flags}
	if advice != nil {
		forward = advice.Forward
		client = Entry{Label: "Then, in another terminal", Value: `eval "$(` + client.Value + ` -o env)"` + "\n" + advice.Command}
	}
	return []Entry{{Label: "Open a tunnel", Value: "chandler port-forward " + target + " " + forward + flags}, client}
}

func firstPort(services []credentials.Service) (local, port int32) {
	for _, service := range services {
		for _, p := range service.Ports {
			switch {
			case p.Protocol != string(corev1.ProtocolTCP):
			case p.Port < localOffset:
				return p.Port + localOffset, p.Port
			default:
				return p.Port, p.Port
			}
		}
	}
	return 0, 0
}
