package usage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestFormatResources(t *testing.T) {
	for _, c := range []struct{ given, ratio, want string }{
		{"memory=192Mi cpu=600m", "1", "cpu=0.6,memory=201326592"},
		{"cpu=0.6 memory=201326592", "1", "cpu=0.6,memory=201326592"},
		{"cpu=100m memory=1k", "10", "cpu=1,memory=1000"},
		{"cpu=1m", "2.5", "cpu=0.0025"},
		{"a.io/gpu=2 memory=4Ti cpu=0", "1", "memory=4398046511104,a.io/gpu=2"},
		{"memory=1e100000", "1", "memory=9223372036854775807"},
		{"memory=-1 cpu=0e100000", "1", ""},
	} {
		list := corev1.ResourceList{}
		for pair := range strings.FieldsSeq(c.given) {
			name, amount, _ := strings.Cut(pair, "=")
			list[corev1.ResourceName(name)] = resource.MustParse(amount)
		}
		if got := FormatResources(list, decimal.RequireFromString(c.ratio)); got != c.want {
			t.Errorf("%s at ratio %s: got %q, want %q", c.given, c.ratio, got, c.want)
		}
	}
}

func TestTooManyResourcesStillFitInALabel(t *testing.T) {
	list := corev1.ResourceList{"memory": resource.MustParse("1")}
	for i := range 1000 {
		list[corev1.ResourceName(fmt.Sprint("a.example/device-", i))] = resource.MustParse("1")
	}
	text := FormatResources(list, decimal.NewFromInt(1))
	if _, err := ParseResources(text); err != nil || len(text) > 4096 || !strings.HasPrefix(text, "memory=1,") {
		t.Errorf("%d bytes, starting %.20q: %v", len(text), text, err)
	}
}

func FuzzParseResources(f *testing.F) {
	for _, seed := range []string{"cpu=0.6,memory=201326592", "cpu=", "=1", "cpu=1e9", "cpu=-1", "cpu=1.2.3", "cpu=1x1", "cpu=1,,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amounts, err := ParseResources(text)
		if err != nil {
			return
		}
		for i, amount := range amounts {
			_, number, _ := strings.Cut(strings.Split(text, ",")[i], "=")
			if want, err := decimal.NewFromString(number); err != nil || !want.Equal(decimal.NewFromBigInt(amount.Nanos, -Decimals)) {
				t.Errorf("%q was read as %v billionths: %v", number, amount.Nanos, err)
			}
		}
	})
}
