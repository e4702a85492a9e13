package widget

import (
	"fmt"
	"strconv"
	"strings"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// echoServer logs its start, and on port 7000 sends its host name and then whatever it gets.
const echoServer = `exec perl -MIO::Socket::INET -e '$| = 1; $SIG{CHLD} = "IGNORE";
$server = IO::Socket::INET->new(LocalPort => 7000, Listen => 128, ReuseAddr => 1) or die;
print "hello from $ENV{HOSTNAME}\n";
while (1) {
  $client = $server->accept or next;
  if (!fork) { print $client "$ENV{HOSTNAME}\n"; print $client $data while sysread $client, $data, 65536; exit }
  close $client;
}'`

// EchoSpec is the spec of a widget on the debian stand-in whose pods echo on port 7000, with further objects in YAML.
func EchoSpec(replicas int, extra ...string) string {
	return fmt.Sprintf(`{replicas: %d, image: "docker.io/library/debian:bookworm-slim", cpu: 200m, script: %s, extra: [%s]}`,
		replicas, strconv.Quote(echoServer), strings.Join(extra, ", "))
}

// EchoService is a Service, in YAML, whose port 80, or "echo", leads to the echo of the pods of a release.
func EchoService(name, release string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: %s}, ports: [{name: echo, port: 80, targetPort: 7000}]}}`,
		name, release)
}

// ExposeServices is a change for Define that exposes all of an application's Services.
func ExposeServices(def *cozyv1.ApplicationDefinition) {
	def.Spec.Services.Include = []cozyv1.ResourceSelector{{}}
}
