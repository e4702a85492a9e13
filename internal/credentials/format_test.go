package credentials

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/chandler-io/chandler/test/need"
)

func printed(t *testing.T, format string, d *Details) string {
	t.Helper()
	printer, err := NewPrinter(format)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := printer(&out, d); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	secret := describeSecret(&corev1.Secret{Data: map[string][]byte{
		"a.b": []byte("first"), "a-b": []byte("two\nlines\n"), "path": []byte("\x1b[2J"), "key": {0xff, 0},
	}})
	secret.Name = "web-shop-login"
	details := &Details{
		Kind: "Web", Name: "shop", Secrets: []Secret{secret},
		Services: []Service{{Name: "web-shop-lb", Host: "lb.ns.svc", External: []string{"2001:db8::1"},
			Ports: []Port{{"http", 80, "TCP"}, {"dns", 53, "UDP"}}}},
		Ingresses: []Ingress{{Name: "web-shop", URLs: []string{"https://shop.example/"}}},
	}
	for format, want := range map[string]string{
		"table": `SOURCE                  KEY            VALUE
service/web-shop-lb     http/tcp       lb.ns.svc:80
service/web-shop-lb     dns/udp        lb.ns.svc:53
service/web-shop-lb     http/tcp       [2001:db8::1]:80
service/web-shop-lb     dns/udp        [2001:db8::1]:53
ingress/web-shop        url            https://shop.example/
secret/web-shop-login   a-b            two
                                       lines
secret/web-shop-login   a.b            first
secret/web-shop-login   path           "\x1b[2J"
secret/web-shop-login   key (base64)   /wA=
`,
		"env": "WEB_A_B='two\nlines\n'\nWEB_A_B_2=first\nWEB_PATH='\x1b[2J'\n" + `WEB_KEY_BASE64='/wA='
WEB_LB_SERVICE_HOST=lb.ns.svc
WEB_LB_SERVICE_PORT=80
WEB_LB_SERVICE_PORT_DNS=53
WEB_LB_SERVICE_EXTERNAL=2001:db8::1
WEB_URL=https://shop.example/
`,
	} {
		if diff := cmp.Diff(want, printed(t, format, details)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format, diff)
		}
	}
}

func TestShellReadsEnvValuesBackUnchanged(t *testing.T) {
	sh := need.Program(t, "sh")
	for _, value := range []string{"", "plain", "a b", "it's", `"$(echo x)"`, "`echo x`", `back\slash\`, "~", "a:~", "*", "a\nb\n", "'; echo x; '", "пароль"} {
		env := printed(t, "env", &Details{Kind: "Db", Secrets: []Secret{{Data: map[string]string{"password": value}}}})
		got, err := exec.Command(sh, "-c", env+`printf %s "$DB_PASSWORD"`).CombinedOutput()
		if err != nil || string(got) != value {
			t.Errorf("%q came back as %q (%v)", value, got, err)
		}
	}
}

func TestIngressURLs(t *testing.T) {
	paths := networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{Path: "/api"}}}}
	got := describeIngress(&networkingv1.Ingress{Spec: networkingv1.IngressSpec{
		TLS:   []networkingv1.IngressTLS{{Hosts: []string{"*.secure.example"}}},
		Rules: []networkingv1.IngressRule{{Host: "a.secure.example", IngressRuleValue: paths}, {Host: "plain.example"}, {IngressRuleValue: paths}},
	}})
	if diff := cmp.Diff([]string{"https://a.secure.example/api", "http://plain.example"}, got.URLs); diff != "" {
		t.Errorf("URLs (-want +got):\n%s", diff)
	}
}
